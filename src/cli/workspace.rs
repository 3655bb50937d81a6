//! What every command that reads sources starts from: the root, the settings, the files and the threads.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, anyhow};

use super::args::Scope;
use super::terminal;
use crate::config::{self, Config, compile_commands, globs};
use crate::discover::Discovered;
use crate::host::Project;
use crate::report::Failure;
use crate::vfs::Snapshot;
use crate::{discover, limits, paths};

/// Each thread costs about 7 MB, and with this many a run over thousands of files is already short.
const MOST_DEFAULT_THREADS: usize = 8;

pub struct Workspace<'a> {
    pub working_directory: PathBuf,
    /// From the command line, made absolute.
    pub paths: Vec<PathBuf>,
    pub config: Config,
    scope: &'a Scope,
}

impl<'a> Workspace<'a> {
    pub fn open(named_paths: &[PathBuf], scope: &'a Scope) -> Result<Self> {
        let working_directory = std::env::current_dir().context("the working directory cannot be read")?;
        let paths: Vec<_> = named_paths.iter().map(|path| paths::absolute(&working_directory, path)).collect();
        let root = config::root::find(&working_directory, &paths);
        Self::at(root, working_directory, paths, scope)
    }

    /// For a directory further down that has settings of its own.
    pub fn nested(&self, root: &Path) -> Result<Self> {
        let narrowed = |path: &PathBuf| if root.starts_with(path) { root.to_owned() } else { path.clone() };
        let paths = self.paths.iter().map(narrowed).filter(|path| path.starts_with(root)).collect();
        Self::at(root.to_owned(), self.working_directory.clone(), paths, self.scope)
    }

    fn at(root: PathBuf, working_directory: PathBuf, paths: Vec<PathBuf>, scope: &'a Scope) -> Result<Self> {
        let mut workspace = Self { working_directory, paths, config: Config::new(root), scope };
        workspace.read_settings()?;
        workspace.add_include_dirs();
        let excluded = scope.exclude.iter().map(|pattern| globs::entry(pattern));
        let excluded = excluded.collect::<Result<_>>().context("--exclude")?;
        workspace.config.excludes.add(&workspace.working_directory, excluded)?;
        workspace.config.settings.fix.excluded = workspace.config.excludes.patterns();
        Ok(workspace)
    }

    pub fn root(&self) -> &Path {
        &self.config.settings.root
    }

    pub fn repository(&self) -> &Path {
        paths::git_root(self.root()).unwrap_or(self.root())
    }

    /// A project that has read nothing yet.
    pub fn project(&self) -> Project {
        Project::new(self.config.settings.clone())
    }

    pub fn project_in(&self, snapshot: Arc<Snapshot>) -> Project {
        Project::in_snapshot(self.config.settings.clone(), snapshot)
    }

    pub fn files(&self) -> Discovered {
        discover::files(&self.config, &self.paths, self.scope.force_exclude, self.threads())
    }

    pub fn pool(&self) -> Result<rayon::ThreadPool> {
        let builder = rayon::ThreadPoolBuilder::new().num_threads(self.threads()).stack_size(limits::STACK_BYTES);
        builder.build().map_err(|error| anyhow!("cannot start the threads; try a lower -j: {error}"))
    }

    pub fn in_pool<T: Send>(&self, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
        self.pool()?.install(work)
    }

    pub fn absolute(&self, path: &Path) -> PathBuf {
        paths::absolute(&self.working_directory, path)
    }

    pub fn shown(&self, path: &Path) -> String {
        paths::portable(&self.working_directory, &self.absolute(path))
    }

    pub fn describe(&self, failure: &Failure) -> String {
        let line = failure.line.map_or_else(String::new, |line| format!(":{line}"));
        format!("{}{line}: {}", self.shown(&failure.path), failure.message)
    }

    fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        self.scope.jobs.map_or_else(|| cores().min(MOST_DEFAULT_THREADS), usize::from)
    }

    fn read_settings(&mut self) -> Result<()> {
        let in_root = self.root().join(config::FILE_NAME);
        let path = match &self.scope.config {
            Some(named) => named,
            None if !self.scope.no_config && in_root.symlink_metadata().is_ok() => &in_root,
            None => return Ok(()),
        };
        self.config = Config::read(self.root().to_owned(), path, &self.shown(path))?;
        Ok(())
    }

    /// Flags come first, then the settings, then the build.
    fn add_include_dirs(&mut self) {
        let mut directories: Vec<_> = self.scope.include_dirs.iter().map(|path| self.absolute(path)).collect();
        for missing in directories.iter().filter(|directory| !directory.is_dir()) {
            terminal::warning(&format!("-I {}: is not a directory", self.shown(missing)));
        }
        directories.append(&mut self.config.settings.include_dirs);
        if !self.scope.no_config
            && let Some(database) = compile_commands::find(self.root())
        {
            match compile_commands::read(&database) {
                Ok(from_build) => self.config.settings.build_includes = from_build.into(),
                Err(error) => terminal::warning(&format!("{} is not used: {error}", self.shown(&database))),
            }
        }
        self.config.settings.include_dirs = directories;
    }
}
