//! One project of a session, with its settings and its baseline.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

use crate::config::{self, Config, compile_commands};
use crate::host::{Included, Project};
use crate::report::Report;
use crate::report::baseline::Baseline;
use crate::report::comparison::Coverage;
use crate::vfs;

pub struct Workspace {
    pub project: Project,
    config: Config,
    baseline: Option<Baseline>,
}

/// The files that a workspace was made from, each with its time and size.
pub struct Stamps(Vec<(PathBuf, Option<(SystemTime, u64)>)>);

impl Stamps {
    fn note(&mut self, path: &Path) {
        self.0.push((path.to_owned(), stamp(path)));
    }

    pub fn are_current(&self) -> bool {
        self.0.iter().all(|(path, noted)| stamp(path) == *noted)
    }
}

fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    path.metadata().and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok()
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
    /// The stamps come with an error too, since they tell when to try again.
    pub fn open(root: &Path, warnings: &mut Vec<String>) -> (Stamps, Result<Self>) {
        let mut stamps = Stamps(Vec::new());
        let workspace = Self::read(root, &mut stamps, warnings);
        (stamps, workspace)
    }

    fn read(root: &Path, stamps: &mut Stamps, warnings: &mut Vec<String>) -> Result<Self> {
        stamps.note(&root.join(config::FILE_NAME));
        let mut config = read_settings(root)?;
        if let Some(database) = compile_commands::find(root) {
            stamps.note(&database);
            match compile_commands::read(&database) {
                Ok(from_build) => config.settings.build_includes = from_build.into(),
                Err(error) => warnings.push(format!("{} is not used: {error}", database.display())),
            }
        }
        config.baseline.iter().for_each(|path| stamps.note(path));
        let read = |path: &PathBuf| Baseline::read(path).with_context(|| path.display().to_string());
        let baseline = config.baseline.as_ref().map(read).transpose()?;
        Ok(Self { project: Project::new(config.settings.clone()), config, baseline })
    }

    pub fn encoding(&self) -> &'static encoding_rs::Encoding {
        self.config.settings.encoding
    }

    /// Whether the project takes this file for a source, or has included it.
    pub fn reads(&self, path: &Path) -> bool {
        vfs::is_source_with(path, &self.config.settings.extensions)
            || vfs::is_python(path)
            || self.project.has_read(path)
    }

    /// What `cudacheck lint --force-exclude` would report for this file.
    pub fn lint(&mut self, file: &Path) -> Report {
        if self.config.excludes.cover(file) {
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
