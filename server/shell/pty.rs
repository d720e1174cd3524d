//! Our end of a pseudo-terminal. Nothing here blocks, and dropping it types nothing.

use std::collections::VecDeque;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::path::PathBuf;

use parking_lot::Mutex;
use portable_pty::{PtySize, SlavePty};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use rustix::process::Pid;
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios, Winsize};

use crate::error::{Error, Result};

pub const INTERRUPT: u8 = 0x03;
pub const QUIT: u8 = 0x1c;
pub const END_OF_INPUT: u8 = 0x04;
const LITERAL_NEXT: u8 = 0x16;

/// Keys that a program has not taken past this are refused.
const MAX_UNSENT_BYTES: usize = 16 << 20;

pub struct Pty {
    master: OwnedFd,
    device: Option<PathBuf>,
    initial_modes: Termios,
    unsent: Mutex<VecDeque<u8>>,
    size: Mutex<(u16, u16)>,
}

/// What the far end of the terminal is doing about input.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    /// A program is blocked in `read`.
    Blocked,
    /// Earlier input is still there.
    Behind,
    Unknown,
}

impl Pty {
    pub fn open((rows, cols): (u16, u16)) -> Result<(Self, Box<dyn SlavePty + Send>)> {
        let failed =
            |error: &dyn std::fmt::Display| Error::unavailable(format!("Cannot open a terminal: {error}."));
        let size = PtySize { rows, cols, ..PtySize::default() };
        let pair = portable_pty::native_pty_system().openpty(size).map_err(|error| failed(&error))?;
        let descriptor = pair.master.as_raw_fd().ok_or_else(|| failed(&"it has no descriptor"))?;
        // portable-pty's own writer types a newline when it is dropped, which would answer a waiting prompt.
        #[allow(unsafe_code)]
        // SAFETY: `pair.master` owns the descriptor and outlives this borrow.
        let master =
            unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned().map_err(|e| failed(&e))?;
        rustix::io::ioctl_fionbio(&master, true).map_err(|error| failed(&error))?;
        let mut initial_modes = termios::tcgetattr(&master).map_err(|error| failed(&error))?;
        // A stray Ctrl-S would hold the driver's frames back.
        initial_modes.input_modes =
            initial_modes.input_modes.difference(InputModes::IXON) | InputModes::IUTF8;
        let device = pair.master.tty_name();
        let pty =
            Self { master, device, initial_modes, unsent: Mutex::default(), size: Mutex::new((rows, cols)) };
        pty.set_modes(&pty.initial_modes);
        Ok((pty, pair.slave))
    }

    /// Types bytes, keeping what does not fit for [`Pty::flush`].
    pub fn send(&self, bytes: &[u8]) -> bool {
        let mut unsent = self.unsent.lock();
        if unsent.len() + bytes.len() > MAX_UNSENT_BYTES {
            return false;
        }
        unsent.extend(bytes);
        drop(unsent);
        self.flush();
        true
    }

    /// Types text so that none of it acts as a control key.
    pub fn send_literally(&self, text: &[u8], by_lines: bool) {
        let mut keys = Vec::with_capacity(text.len() + 1);
        for &byte in text {
            if by_lines && byte.is_ascii_control() && !matches!(byte, b'\n' | b'\t') {
                keys.push(LITERAL_NEXT);
            }
            keys.push(byte);
        }
        if by_lines && !text.ends_with(b"\n") {
            keys.push(END_OF_INPUT);
        }
        self.send(&keys);
    }

    /// Makes a blocked `read` return nothing, even one that takes single keys, to which Ctrl-D is only a character.
    pub fn end_blocked_read(&self) {
        if let Some(mut modes) = self.modes().filter(|modes| !modes.local_modes.contains(LocalModes::ICANON))
        {
            modes.local_modes |= LocalModes::ICANON;
            self.set_modes(&modes);
            // The read under way insists on a byte. Bash skips a NUL, and its next read can then be ended.
            self.send(&[0]);
        }
        self.send(&[END_OF_INPUT]);
    }

    pub fn flush(&self) {
        let mut unsent = self.unsent.lock();
        while !unsent.is_empty() {
            let Ok(count @ 1..) = rustix::io::write(&self.master, unsent.as_slices().0) else { return };
            unsent.drain(..count);
        }
    }

    pub fn discard_unsent(&self) {
        self.unsent.lock().clear();
    }

    pub fn resize(&self, size: (u16, u16)) {
        if std::mem::replace(&mut *self.size.lock(), size) != size {
            let window = Winsize { ws_row: size.0, ws_col: size.1, ws_xpixel: 0, ws_ypixel: 0 };
            let _ = termios::tcsetwinsize(&self.master, window);
        }
    }

    pub fn foreground_group(&self) -> Option<Pid> {
        termios::tcgetpgrp(&self.master).ok()
    }

    pub fn device(&self) -> Option<&std::path::Path> {
        self.device.as_deref()
    }

    pub fn has_mode(&self, mode: LocalModes) -> bool {
        self.modes().is_some_and(|modes| modes.local_modes.contains(mode))
    }

    /// For a terminal on which nothing has started yet.
    pub fn turn_echo_off(&self) {
        let mut modes = self.initial_modes.clone();
        modes.local_modes -= LocalModes::ECHO;
        self.set_modes(&modes);
    }

    /// Whether a program left the terminal unfit for the next. Echo is not compared: the driver turns it off itself.
    pub fn has_strange_modes(&self) -> bool {
        let essence = |modes: &Termios| {
            let local = modes.local_modes & (LocalModes::ICANON | LocalModes::ISIG | LocalModes::IEXTEN);
            let input = modes.input_modes & (InputModes::ICRNL | InputModes::IGNCR | InputModes::INLCR);
            let keys = [SpecialCodeIndex::VINTR, SpecialCodeIndex::VEOF].map(|key| modes.special_codes[key]);
            (local, input, modes.output_modes, keys)
        };
        self.modes().is_some_and(|modes| essence(&modes) != essence(&self.initial_modes))
    }

    pub fn has_output(&self) -> bool {
        is_readable(&self.master)
    }

    pub fn reading(&self) -> Reading {
        let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let Some(Ok(far_end)) = self.device().map(|device| rustix::fs::open(device, flags, Mode::empty()))
        else {
            return Reading::Unknown;
        };
        if is_readable(&far_end) || !self.unsent.lock().is_empty() {
            return Reading::Behind;
        }
        // Linux lets one reader in at a time, so an empty read fails exactly while another is waiting.
        match rustix::io::read(&far_end, &mut [0u8; 0]) {
            Err(Errno::AGAIN) if cfg!(target_os = "linux") => Reading::Blocked,
            _ => Reading::Unknown,
        }
    }

    fn modes(&self) -> Option<Termios> {
        termios::tcgetattr(&self.master).ok()
    }

    fn set_modes(&self, modes: &Termios) {
        let _ = termios::tcsetattr(&self.master, OptionalActions::Now, modes);
    }
}

impl AsFd for Pty {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.master.as_fd()
    }
}

fn is_readable(descriptor: &OwnedFd) -> bool {
    poll(&mut [PollFd::new(descriptor, PollFlags::IN)], Some(&Timespec::default())) == Ok(1)
}
