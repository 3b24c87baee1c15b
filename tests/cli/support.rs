//! A throw-away repository, and the result of running the binary in it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

use serde_json::Value;

/// The time at which every command runs, unless a test sets `AGENT_LOOP_NOW`.
pub(crate) const NOW: &str = "2026-01-05T10:00:00+00:00";
pub(crate) const BINARY: &str = env!("CARGO_BIN_EXE_agent-loop");

/// Owns a temporary folder with `repo/` and an empty `home/` in it.
pub(crate) struct TestRepo {
    folder: tempfile::TempDir,
}

impl TestRepo {
    /// A git repository on `main` with one empty commit.
    pub(crate) fn new() -> Self {
        let repo = Self::without_git();
        repo.sh("git init -q -b main && git commit -q --allow-empty -m start");
        repo
    }

    pub(crate) fn without_git() -> Self {
        let folder = tempfile::tempdir().unwrap();
        for name in ["repo", "home"] {
            std::fs::create_dir(folder.path().join(name)).unwrap();
        }
        Self { folder }
    }

    /// A repository with the content of `fixtures/<name>` committed. A `_gitignore` there becomes
    /// `.gitignore`, so that a fixture can hold files that it ignores.
    pub(crate) fn from_fixture(name: &str) -> Self {
        let repo = Self::without_git();
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures").join(name);
        for entry in walkdir::WalkDir::new(&fixture) {
            let entry = entry.unwrap();
            if entry.file_type().is_file() {
                let path = entry.path().strip_prefix(&fixture).unwrap();
                let path = path.to_str().unwrap().replace("_gitignore", ".gitignore");
                repo.write(&path, std::fs::read(entry.path()).unwrap());
            }
        }
        repo.sh("git init -q -b main && git add -A && git commit -qm start");
        repo
    }

    /// A path in the repository; `../name` lies beside it, still inside the temporary folder.
    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.folder.path().join("repo").join(path)
    }

    pub(crate) fn exists(&self, path: &str) -> bool {
        self.path(path).exists()
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }

    pub(crate) fn append(&self, path: &str, content: &str) {
        self.write(path, self.read(path) + content);
    }

    /// Replaces text that must be there.
    #[track_caller]
    pub(crate) fn replace(&self, path: &str, old: &str, new: &str) {
        let content = self.read(path);
        assert!(content.contains(old), "{path} lacks {old:?}:\n{content}");
        self.write(path, content.replace(old, new));
    }

    #[track_caller]
    pub(crate) fn read(&self, path: &str) -> String {
        String::from_utf8(self.read_bytes(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn read_bytes(&self, path: &str) -> Vec<u8> {
        fs_err::read(self.path(path)).unwrap()
    }

    #[track_caller]
    pub(crate) fn read_json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    pub(crate) fn commit(&self) {
        self.sh("git add -A && git commit -q --allow-empty -m work");
    }

    /// Runs a shell script that must succeed, and gives its output. `$AGENT_LOOP` is the binary.
    #[track_caller]
    pub(crate) fn sh(&self, script: &str) -> String {
        let run = Run::from(self.program("sh").args(["-ec", script]).output().unwrap());
        assert_eq!(run.code, 0, "{script}\n{run}");
        run.stdout
    }

    /// The binary with `args`, split as a shell would, for a test that must spawn or feed it.
    pub(crate) fn command(&self, args: &str) -> Command {
        let mut command = self.program(BINARY);
        command.args(shlex::split(args).unwrap());
        command
    }

    pub(crate) fn run(&self, args: &str) -> Run {
        self.run_with(args, &[])
    }

    pub(crate) fn run_with(&self, args: &str, env: &[(&str, &str)]) -> Run {
        self.command(args).envs(env.iter().copied()).output().unwrap().into()
    }

    pub(crate) fn run_in(&self, folder: &str, args: &str) -> Run {
        self.command(args).current_dir(self.path(folder)).output().unwrap().into()
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub(crate) fn ok(&self, args: &str) -> Run {
        let run = self.run(args);
        assert_eq!(run.code, 0, "{args}\n{run}");
        run
    }

    /// Runs a command that must exit with `code` and change no file.
    #[track_caller]
    pub(crate) fn refused(&self, code: i32, args: &str) -> Run {
        let before = self.files();
        let run = self.run(args);
        assert_eq!(run.code, code, "{args}\n{run}");
        let after = self.files();
        let paths = before.keys().chain(after.keys());
        let touched: Vec<_> = paths.filter(|path| before.get(*path) != after.get(*path)).collect();
        assert!(touched.is_empty(), "{args} changed {touched:?}");
        run
    }

    /// Every file outside `.git`, with its content.
    pub(crate) fn files(&self) -> BTreeMap<PathBuf, Vec<u8>> {
        let walk = walkdir::WalkDir::new(self.path("")).into_iter();
        let entries = walk.filter_entry(|entry| entry.file_name() != ".git").map(Result::unwrap);
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| (file.path().to_owned(), std::fs::read(file.path()).unwrap())).collect()
    }

    /// Any program, in the repository, with only the variables that tests pin.
    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path("")).stdin(Stdio::null()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap_or_default());
        command.env("HOME", self.folder.path().join("home"));
        command.envs([
            ("AGENT_LOOP", BINARY),
            ("AGENT_LOOP_NOW", NOW),
            ("GIT_CONFIG_NOSYSTEM", "1"),
        ]);
        for role in ["AUTHOR", "COMMITTER"] {
            command.env(format!("GIT_{role}_NAME"), "test");
            command.env(format!("GIT_{role}_EMAIL"), "test@example.com");
        }
        command
    }
}

/// A finished command. Its `Display` is a transcript, for `insta::assert_snapshot!`.
#[derive(Debug)]
pub(crate) struct Run {
    /// -1 after a signal.
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn exits(&self, code: i32) -> &Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    /// Asserts that stdout or stderr holds `text`.
    #[track_caller]
    pub(crate) fn has(&self, text: &str) -> &Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{self}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn lacks(&self, text: &str) -> &Self {
        assert!(!self.stdout.contains(text) && !self.stderr.contains(text), "{text:?} in:\n{self}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        let parsed = serde_json::from_str(&self.stdout);
        assert!(parsed.is_ok(), "stdout is not JSON:\n{self}");
        parsed.unwrap()
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit: {}\n{}", self.code, self.stdout)?;
        if !self.stderr.is_empty() {
            write!(f, "--- stderr\n{}", self.stderr)?;
        }
        Ok(())
    }
}
