//! `mdstep solve` in real sandboxes, the starter idioms, and real man pages.
