//! Child processes. Each runs in a process group of its own, which never outlives the call.

use std::ffi::OsStr;
use std::io::{PipeWriter, Read, Write};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, SyncSender};
use std::sync::{Arc, LazyLock, OnceLock};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use crate::base::error::Hint;

/// How long a group has to obey SIGTERM, and a child that escaped it to close our pipes.
const GRACE: Duration = Duration::from_secs(2);
const POLL: Duration = Duration::from_millis(50);

static WITHHELD: OnceLock<&[&str]> = OnceLock::new();

/// From now on no child inherits these variables, nor can it read them out of this process.
pub(crate) fn withhold(names: &'static [&'static str]) {
    WITHHELD.get_or_init(|| names);
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
}

/// Restricts the thread that calls it, and so the children that the thread starts.
pub(crate) struct Confinement(pub(crate) Box<dyn FnOnce() -> std::io::Result<()> + Send>);

impl std::fmt::Debug for Confinement {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Confinement")
    }
}

/// A command that is yet to run. Without [`Self::input`] it reads an empty standard input.
#[derive(Debug)]
pub(crate) struct Job {
    command: Command,
    input: Option<Vec<u8>>,
    timeout: Option<Duration>,
    merges_streams: bool,
    leaves_terminal: bool,
    confinement: Option<Confinement>,
    /// Told which process group to end if this process dies.
    janitor: Option<PipeWriter>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stream {
    Stdout,
    Stderr,
}

/// How a job ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    /// With this code; as in a shell, 128 + N stands for signal N.
    Exited(u32),
    TimedOut,
    /// This process was asked to stop, as by Ctrl-C. The caller should clean up and return.
    Interrupted,
}

#[derive(Debug)]
pub(crate) struct Captured {
    pub(crate) end: End,
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: Vec<u8>,
}

enum Event {
    Output(Stream, Vec<u8>),
    Exited(std::io::Result<ExitStatus>),
}

impl Job {
    /// Runs `program` directly, with no shell.
    #[expect(clippy::disallowed_methods, reason = "this is the owner")]
    pub(crate) fn new(program: impl AsRef<OsStr>, directory: &Utf8Path) -> Self {
        let mut command = Command::new(program);
        command.current_dir(directory);
        for name in WITHHELD.get().copied().unwrap_or_default() {
            command.env_remove(name);
        }
        Self {
            command,
            input: None,
            timeout: None,
            merges_streams: false,
            leaves_terminal: false,
            confinement: None,
            janitor: None,
        }
    }

    /// Runs `script` with `sh -c`. Both of its streams arrive, in order, as [`Stream::Stdout`].
    pub(crate) fn shell(script: &str, directory: &Utf8Path) -> Self {
        Self { merges_streams: true, ..Self::new("sh", directory).args(["-c", script]) }
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    /// Sets a variable, or removes it with `None`.
    pub(crate) fn env(mut self, name: &str, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.command.env(name, value),
            None => self.command.env_remove(name),
        };
        self
    }

    /// The child gets no variable but those that are set afterwards.
    pub(crate) fn clear_env(mut self) -> Self {
        self.command.env_clear();
        self
    }

    /// Both streams arrive, in order, as [`Stream::Stdout`].
    pub(crate) fn merge_streams(self) -> Self {
        Self { merges_streams: true, ..self }
    }

    /// The child has no terminal, so a prompt such as sudo's fails at once and does not wait.
    pub(crate) fn without_terminal(self) -> Self {
        Self { leaves_terminal: true, ..self }
    }

    pub(crate) fn watched_by(self, janitor: &Janitor) -> Result<Self> {
        Ok(Self {
            janitor: janitor.orders.as_ref().map(PipeWriter::try_clone).transpose()?,
            ..self
        })
    }

    pub(crate) fn confine(self, confinement: Confinement) -> Self {
        Self { confinement: Some(confinement), ..self }
    }

    /// Offers `bytes` on standard input. The child need not read them.
    pub(crate) fn input(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self { input: Some(bytes.into()), ..self }
    }

    pub(crate) fn timeout(self, limit: Duration) -> Self {
        Self { timeout: Some(limit), ..self }
    }

    /// Runs to the end and keeps all output in memory, for children whose output is bounded.
    pub(crate) fn capture(self) -> Result<Captured> {
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        let end = self.run(|stream, bytes| match stream {
            Stream::Stdout => stdout.extend_from_slice(bytes),
            Stream::Stderr => stderr.extend_from_slice(bytes),
        })?;
        Ok(Captured { end, stdout, stderr })
    }

    /// Runs to the end, handing output to `sink` as it comes.
    pub(crate) fn run(self, mut sink: impl FnMut(Stream, &[u8])) -> Result<End> {
        let signals = SignalWatch::begin();
        let deadline = self.timeout.and_then(|limit| Instant::now().checked_add(limit));
        let (sender, events) = mpsc::sync_channel(16);
        let group = self.spawn(sender)?;
        let mut end = None;
        let mut give_up_at = None;
        while give_up_at.is_none_or(|at| Instant::now() < at) {
            let exited = match events.recv_timeout(POLL) {
                Ok(Event::Output(stream, bytes)) => {
                    sink(stream, &bytes);
                    None
                }
                Ok(Event::Exited(status)) => Some(End::Exited(exit_code(status?))),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => break,
            };
            if end.is_none() {
                let overdue = deadline.is_some_and(|at| Instant::now() >= at);
                end = (signals.raised().then_some(End::Interrupted))
                    .or(exited)
                    .or(overdue.then_some(End::TimedOut));
                if end.is_some() {
                    group.ask_to_stop();
                    give_up_at = Some(Instant::now() + GRACE);
                }
            }
        }
        end.context("lost track of a child process")
    }

    /// Consumes the command, so that this process keeps no write end of the pipes.
    fn spawn(mut self, events: SyncSender<Event>) -> Result<Group> {
        let (output, writer) = std::io::pipe()?;
        let stderr = if self.merges_streams { writer.try_clone()?.into() } else { Stdio::piped() };
        let stdin = if self.input.is_some() { Stdio::piped() } else { Stdio::null() };
        self.command.stdin(stdin).stdout(writer).stderr(stderr);
        #[cfg(unix)]
        set_apart(&mut self.command, self.leaves_terminal);
        let mut child = start(&mut self.command, self.confinement)
            .with_context(|| format!("cannot run `{}`", self.command.get_program().display()))
            .hint("check that it is installed and on PATH")?;
        let group = Group::of(&child, self.janitor);
        if let (Some(mut pipe), Some(bytes)) = (child.stdin.take(), self.input) {
            thread::spawn(move || pipe.write_all(&bytes));
        }
        forward(output, Stream::Stdout, events.clone());
        if let Some(pipe) = child.stderr.take() {
            forward(pipe, Stream::Stderr, events.clone());
        }
        thread::spawn(move || events.send(Event::Exited(child.wait())).is_ok());
        Ok(group)
    }
}

/// Gives the child a process group of its own. A new session is one too, and has no terminal.
#[cfg(unix)]
#[expect(unsafe_code, reason = "the standard library has no stable way to start a session")]
fn set_apart(command: &mut Command, leaves_terminal: bool) {
    use std::os::unix::process::CommandExt;
    // A new session costs a whole `fork`, and is of no use where there is no terminal to leave.
    if leaves_terminal && std::fs::File::open("/dev/tty").is_ok() {
        // SAFETY: `setsid` is one system call, which allocates nothing and takes no lock.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    } else {
        command.process_group(0);
    }
}

/// A confinement cannot be lifted, so it gets a thread that ends at once.
fn start(command: &mut Command, confinement: Option<Confinement>) -> std::io::Result<Child> {
    let Some(Confinement(confine)) = confinement else { return command.spawn() };
    let started =
        thread::scope(|scope| scope.spawn(|| confine().and_then(|()| command.spawn())).join());
    started.unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

fn forward(mut pipe: impl Read + Send + 'static, stream: Stream, events: SyncSender<Event>) {
    thread::spawn(move || {
        let mut buffer = vec![0; 64 << 10];
        while let Ok(length @ 1..) = pipe.read(&mut buffer) {
            if events.send(Event::Output(stream, buffer[..length].to_vec())).is_err() {
                break;
            }
        }
    });
}

fn exit_code(status: ExitStatus) -> u32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal.unsigned_abs();
    }
    status.code().map_or(1, i32::unsigned_abs)
}

/// A child's process group; dropping it kills what is left. Off Unix, children are not stopped.
struct Group {
    #[cfg(unix)]
    leader: rustix::process::Pid,
    janitor: Option<PipeWriter>,
}

impl Group {
    fn of(child: &Child, mut janitor: Option<PipeWriter>) -> Self {
        let _ = janitor.as_mut().map(|orders| writeln!(orders, "{}", child.id()));
        Self {
            janitor,
            #[cfg(unix)]
            leader: rustix::process::Pid::from_child(child),
        }
    }

    fn ask_to_stop(&self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(self.leader, rustix::process::Signal::TERM);
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        #[cfg(unix)]
        let _ = rustix::process::kill_process_group(self.leader, rustix::process::Signal::KILL);
        let _ = self.janitor.as_mut().map(|orders| writeln!(orders));
    }
}

/// Removes a folder when it is dropped. If this process is killed, a child that outlives it does
/// that, after it has ended the job that was running.
pub(crate) struct Janitor {
    folder: Utf8PathBuf,
    orders: Option<PipeWriter>,
    child: Child,
}

impl Janitor {
    const SCRIPT: &str = r#"while read -r line; do group=$line; done
[ -z "$group" ] || kill -s KILL -- "-$group"
[ ! -e "$1" ] || rm -rf -- "$1" || { sleep 1; chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }"#;

    pub(crate) fn of(folder: &Utf8Path) -> Result<Self> {
        let (input, orders) = std::io::pipe()?;
        let script = ["-c", Self::SCRIPT, "sh", folder.as_str()];
        let mut command = Job::new("/bin/sh", "/".into()).args(script).env("group", None).command;
        #[cfg(unix)]
        set_apart(&mut command, false);
        let child = command.stdin(input).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
        let child = child.context("cannot run /bin/sh")?;
        Ok(Self { folder: folder.to_owned(), orders: Some(orders), child })
    }
}

impl Drop for Janitor {
    fn drop(&mut self) {
        let _ = fs_err::remove_dir_all(&self.folder);
        self.orders = None;
        let _ = self.child.wait();
    }
}

/// While one lives, a signal to stop is noted instead of ending this process: a child in its own
/// group does not get the terminal's Ctrl-C, so we must live to pass it on.
pub(crate) struct SignalWatch(&'static Signals);

#[derive(Default)]
struct Signals {
    raised: Arc<AtomicBool>,
    unwatched: Arc<AtomicBool>,
    watchers: AtomicUsize,
}

impl SignalWatch {
    pub(crate) fn begin() -> Self {
        static SIGNALS: LazyLock<Signals> = LazyLock::new(|| {
            use signal_hook::{consts, flag};
            let signals = Signals::default();
            #[cfg(unix)]
            let hang_up = Some(consts::SIGHUP);
            #[cfg(not(unix))]
            let hang_up = None;
            for signal in [consts::SIGINT, consts::SIGTERM].into_iter().chain(hang_up) {
                let _ = flag::register_conditional_default(signal, signals.unwatched.clone());
                let _ = flag::register(signal, signals.raised.clone());
            }
            signals
        });
        if SIGNALS.watchers.fetch_add(1, Ordering::SeqCst) == 0 {
            SIGNALS.raised.store(false, Ordering::SeqCst);
            SIGNALS.unwatched.store(false, Ordering::SeqCst);
        }
        Self(&SIGNALS)
    }

    /// Stops what is being watched, as Ctrl-C would. Any thread may call it.
    pub(crate) fn raise() {
        Self::begin().0.raised.store(true, Ordering::SeqCst);
    }

    pub(crate) fn raised(&self) -> bool {
        self.0.raised.load(Ordering::SeqCst)
    }
}

impl Drop for SignalWatch {
    fn drop(&mut self) {
        if self.0.watchers.fetch_sub(1, Ordering::SeqCst) == 1 {
            self.0.unwatched.store(true, Ordering::SeqCst);
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn shell(script: &str) -> Job {
        Job::shell(script, ".".into())
    }

    #[test]
    fn both_streams_of_a_shell_arrive_in_order() {
        let done = shell("echo a; echo b >&2; echo c; exit 3").capture().unwrap();
        assert_eq!((done.end, &done.stdout[..]), (End::Exited(3), &b"a\nb\nc\n"[..]));
    }

    #[test]
    fn a_child_may_ignore_its_input() {
        assert_eq!(shell("true").input(vec![0; 1 << 20]).capture().unwrap().end, End::Exited(0));
    }

    #[test]
    fn a_time_out_ends_a_child_that_floods() {
        let job = shell("yes").timeout(Duration::from_millis(50));
        assert_eq!(job.run(|_, _| {}).unwrap(), End::TimedOut);
    }

    #[test]
    fn a_signal_reads_as_in_a_shell() {
        assert_eq!(shell("kill -9 $$").capture().unwrap().end, End::Exited(137));
    }
}
