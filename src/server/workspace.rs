//! One project of a session, with its settings and its baseline.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};

use crate::config::{self, Config, compile_commands};
use crate::host::{Included, Project};
use crate::report::Report;
use crate::report::baseline::Baseline;
use crate::report::comparison::Coverage;
use crate::vfs::{self, Live, Snapshot};

pub struct Workspace {
    pub project: Project,
    /// What the project has looked at.
    pub files: Arc<Live>,
    database: Option<PathBuf>,
    config: Config,
    baseline: Option<Baseline>,
}

/// The root that `cudacheck lint FILE` has in the editor's folder.
pub fn root_of(file: &Path, folders: &[PathBuf]) -> PathBuf {
    let directory = file.ancestors().skip(1).find(|it| it.is_dir()).unwrap_or(file);
    let folder = folders.iter().filter(|folder| file.starts_with(folder)).max().map_or(directory, PathBuf::as_path);
    let outer = config::root::find(folder, &[directory.to_owned()]);
    let nearest = directory.ancestors().take_while(|it| *it != outer).find(|it| it.join(config::FILE_NAME).exists());
    let applies = |_: &&Path| read_settings(&outer).is_ok_and(|config| config.nested_settings == Some(true));
    nearest.filter(applies).map(Path::to_owned).unwrap_or(outer)
}

fn read_settings(root: &Path) -> Result<Config> {
    let path = root.join(config::FILE_NAME);
    match path.symlink_metadata() {
        Ok(_) => Config::read(root.to_owned(), &path, &path.to_string_lossy()),
        Err(_) => Ok(Config::new(root.to_owned())),
    }
}

impl Workspace {
    /// Notes in `inputs` the files that it is made from. After an error they tell when to try again.
    pub fn open(root: &Path, inputs: &Live, warnings: &mut Vec<String>) -> Result<Self> {
        inputs.note(&root.join(config::FILE_NAME));
        let mut config = read_settings(root)?;
        let database = compile_commands::find(root);
        if let Some(database) = &database {
            inputs.note(database);
            match compile_commands::read(database) {
                Ok(from_build) => config.settings.build_includes = from_build.into(),
                Err(error) => warnings.push(format!("{} is not used: {error}", database.display())),
            }
        }
        config.baseline.iter().for_each(|path| _ = inputs.note(path));
        let read = |path: &PathBuf| Baseline::read(path).with_context(|| path.display().to_string());
        let baseline = config.baseline.as_ref().map(read).transpose()?;
        let files = Arc::new(Live::new(config.settings.extensions.clone()));
        let project = Project::in_snapshot(config.settings.clone(), Snapshot::of_editor(files.clone()).into());
        Ok(Self { project, files, database, config, baseline })
    }

    pub fn is_current(&self) -> bool {
        self.files.is_current() && self.database == compile_commands::find(&self.config.settings.root)
    }

    pub fn encoding(&self) -> &'static encoding_rs::Encoding {
        self.config.settings.encoding
    }

    /// What `cudacheck lint` would report for this file, as one of its project.
    pub fn lint(&mut self, file: &Path) -> Report {
        if self.config.excludes.cover(file) || !vfs::is_linted(file, &self.config.settings.extensions) {
            return Report::default();
        }
        let mut report = self.project.lint(&[file.to_owned()], &|| {});
        if let Some(baseline) = &self.baseline {
            let project = &Included { project: &self.project, excludes: &self.config.excludes };
            let root = &self.config.settings.root;
            baseline.subtract_from(
                &mut report,
                &Coverage { root, project, includes: &|_, _| false, is_whole_project: false },
            );
        }
        report
    }
}
