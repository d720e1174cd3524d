//! The two threads of a shell: one reads its terminal, and one starts it and waits for its end.

use std::io::{self, PipeReader, PipeWriter};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread::{Builder, JoinHandle};
use std::time::Duration;

use portable_pty::{CommandBuilder, SlavePty};
use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{Pid, WaitId, WaitIdOptions, waitid};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};

use super::Screen;
use crate::error::{Error, Result};
use crate::shell::pty::Pty;
use crate::shell::{Piece, Scanner, ShellEvent};
use crate::target::Launch;

const BUFFER_BYTES: usize = 64 << 10;
/// After the shell's end, a job that floods the terminal is read for at most this many buffers.
const READS_AFTER_EXIT: usize = 64;

pub enum Message {
    Frame(Vec<u8>),
    /// Sent after the last output. Death by a signal is 128 plus its number.
    Exited(i32),
}

pub fn start(
    launch: Launch,
    far_end: Box<dyn SlavePty + Send>,
    pty: &Arc<Pty>,
    screen: &Arc<Screen>,
    nonce: &str,
) -> Result<(Pid, UnboundedReceiver<Message>)> {
    let program = launch.program.display().to_string();
    let failed =
        |error: &dyn std::fmt::Display| Error::unavailable(format!("Cannot start {program}: {error}."));
    let (exit_signal, running) = io::pipe().map_err(|error| failed(&error))?;
    let (pid_sender, pid_receiver) = std::sync::mpsc::channel();
    // bubblewrap dies with the thread that started it, so that thread stays until the end.
    let parent = move || {
        let pid = spawn(launch, far_end);
        let _ = pid_sender.send(pid.clone());
        pid.map_or(0, |pid| wait_for_exit(pid, running))
    };
    let parent = Builder::new().name("shell".to_owned()).spawn(parent).map_err(|error| failed(&error))?;
    let (messages, receiver) = unbounded_channel();
    let reader =
        Reader { pty: Arc::clone(pty), screen: Arc::clone(screen), scanner: Scanner::new(nonce), messages };
    let read = move || reader.run(&exit_signal, parent);
    Builder::new().name("terminal".to_owned()).spawn(read).map_err(|error| failed(&error))?;
    let pid = pid_receiver.recv().map_err(|error| failed(&error))?.map_err(|error| failed(&error))?;
    Ok((pid, receiver))
}

fn spawn(launch: Launch, far_end: Box<dyn SlavePty + Send>) -> Result<Pid, String> {
    let mut command = CommandBuilder::new(launch.program);
    command.args(launch.arguments);
    command.cwd(launch.folder);
    command.env_clear();
    launch.environment.iter().for_each(|(name, value)| command.env(name, value));
    let child = far_end.spawn_command(command).map_err(|error| error.to_string())?;
    let pid = child.process_id().and_then(|id| Pid::from_raw(id.try_into().ok()?));
    pid.ok_or_else(|| "it has no process id".to_owned())
}

/// Leaves the process unreaped, so that its id stays safe to signal.
fn wait_for_exit(pid: Pid, _running: PipeWriter) -> i32 {
    let wait = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let status = rustix::io::retry_on_intr(wait).ok().flatten();
    let code =
        status.and_then(|status| status.exit_status().or(status.terminating_signal().map(|n| 128 + n)));
    code.unwrap_or(i32::from(u8::MAX))
}

struct Reader {
    pty: Arc<Pty>,
    screen: Arc<Screen>,
    scanner: Scanner,
    messages: UnboundedSender<Message>,
}

impl Reader {
    fn run(self, exit_signal: &PipeReader, parent: JoinHandle<i32>) {
        let Self { pty, screen, mut scanner, messages } = self;
        let mut deliver = |piece: Piece<'_>| match piece {
            Piece::Output(bytes) => screen.show(bytes),
            Piece::Frame(frame) => {
                act_in_order(&frame, &screen);
                drop(messages.send(Message::Frame(frame)));
            }
        };
        let mut buffer = vec![0; BUFFER_BYTES];
        let mut reads_left = READS_AFTER_EXIT;
        // Jobs may keep the terminal open after the shell has gone, so its end of file is not enough.
        while reads_left > 0 {
            let mut sources = [PollFd::new(&*pty, PollFlags::IN), PollFd::new(exit_signal, PollFlags::IN)];
            screen.busy.store(false, Ordering::SeqCst);
            if poll(&mut sources, None).is_err() {
                std::thread::sleep(Duration::from_millis(1));
            }
            screen.busy.store(true, Ordering::SeqCst);
            let has_exited = !sources[1].revents().is_empty();
            reads_left -= usize::from(has_exited);
            match read_available(&pty, &mut buffer) {
                Ok(count @ 1..) => scanner.push(&buffer[..count], &mut deliver),
                Err(Errno::AGAIN | Errno::INTR) if !has_exited => {}
                _ => break,
            }
        }
        scanner.finish(&mut deliver);
        let code = parent.join().unwrap_or(i32::from(u8::MAX));
        screen.closed.store(true, Ordering::Release);
        let _ = messages.send(Message::Exited(code));
    }
}

/// Some frames bear on the output around them, so they cannot wait in the queue.
fn act_in_order(frame: &[u8], screen: &Screen) {
    match frame.get(1..).unwrap_or_default() {
        [b'O', text @ ..] => screen.show(text),
        [b'L', text @ ..] => screen.show(&[text, b"\r\n"].concat()),
        [b'X'] => screen.expect_traces(),
        [b'S', options @ ..] if options.contains(&b'x') => screen.expect_traces(),
        [b'W', assignment @ ..] => {
            let assignment = String::from_utf8_lossy(assignment).replace("\r\n", "\n");
            if let Some((name, value)) = assignment.split_once('=') {
                screen.tell(ShellEvent::Variable { name, value });
            }
        }
        _ => {}
    }
}

/// A terminal gives 4 KiB at a time. In a flood, gathering more saves the observer many small writes.
fn read_available(pty: &Pty, buffer: &mut [u8]) -> Result<usize, Errno> {
    const FLOOD_BYTES: usize = 1024;
    let mut filled = rustix::io::read(pty, &mut *buffer)?;
    while filled >= FLOOD_BYTES
        && filled < buffer.len()
        && let Ok(count @ 1..) = rustix::io::read(pty, &mut buffer[filled..])
    {
        filled += count;
    }
    Ok(filled)
}
