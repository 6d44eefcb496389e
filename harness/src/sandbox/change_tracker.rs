//! Tracks writes to individual inodes, so that a restore can skip the entries that no process changed.
//!
//! Files are watched as well as directories, because a write through a new hard link produces no
//! event for the original directory. Without inotify, every entry counts as possibly changed.

use std::{collections::HashMap, path::Path};

/// The state of one inode. Two equal versions mean that nothing wrote to it in between.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct InodeVersion {
    watch: i32,
    event_count: u64,
}

#[derive(Default)]
pub(super) struct ChangeTracker {
    notifier: system::Notifier,
    /// The number of events for each watch descriptor.
    event_counts: HashMap<i32, u64>,
    /// The number of queue overflows, each of which counts as an event for every inode.
    overflow_count: u64,
}

impl ChangeTracker {
    /// Counts the events since the last call.
    pub(super) fn read_events(&mut self) {
        self.notifier.read_events(|watch| match watch {
            Some(watch) => *self.event_counts.entry(watch).or_default() += 1,
            None => self.overflow_count += 1,
        });
    }

    /// Watches the inode at `path`, and returns its version as of the last [`Self::read_events`].
    pub(super) fn watch_path(&self, path: &Path) -> Option<InodeVersion> {
        self.notifier.add_watch(path).map(|watch| self.get_version(watch))
    }

    pub(super) fn is_current(&self, version: InodeVersion) -> bool {
        self.get_version(version.watch) == version
    }

    fn get_version(&self, watch: i32) -> InodeVersion {
        InodeVersion {
            watch,
            event_count: self.overflow_count + self.event_counts.get(&watch).unwrap_or(&0),
        }
    }
}

#[cfg(target_os = "linux")]
mod system {
    use std::{mem::MaybeUninit, os::fd::OwnedFd, path::Path};

    use rustix::{
        fs::inotify::{self, CreateFlags, ReadFlags, WatchFlags},
        io::Errno,
    };

    /// `None` if the user's limit of inotify instances is reached.
    pub(super) struct Notifier(Option<OwnedFd>);

    impl Default for Notifier {
        fn default() -> Self {
            Self(inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok())
        }
    }

    impl Notifier {
        pub(super) fn add_watch(&self, path: &Path) -> Option<i32> {
            // `CLOSE_WRITE` covers writes through a memory mapping, which produce no `MODIFY`.
            let reads = WatchFlags::ACCESS | WatchFlags::OPEN | WatchFlags::CLOSE_NOWRITE;
            inotify::add_watch(
                self.0.as_ref()?,
                path,
                (WatchFlags::ALL_EVENTS - reads) | WatchFlags::DONT_FOLLOW,
            )
            .ok()
        }

        /// Calls `on_event` with the watch descriptor of each pending event, or `None` if events were lost.
        pub(super) fn read_events(&self, mut on_event: impl FnMut(Option<i32>)) {
            let Some(descriptor) = &self.0 else { return };
            let mut buffer = [MaybeUninit::uninit(); 16 << 10];
            let mut reader = inotify::Reader::new(descriptor, &mut buffer);
            loop {
                match reader.next() {
                    Ok(event) => on_event(
                        (!event.events().contains(ReadFlags::QUEUE_OVERFLOW)).then(|| event.wd()),
                    ),
                    Err(Errno::AGAIN) => return,
                    Err(_) => return on_event(None),
                }
            }
        }
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    #[derive(Default)]
    pub(super) struct Notifier;

    impl Notifier {
        pub(super) fn add_watch(&self, _: &std::path::Path) -> Option<i32> {
            None
        }

        pub(super) fn read_events(&self, _: impl FnMut(Option<i32>)) {}
    }
}
