//! Memory that outlasts a sandbox.

use rustix::mm::{MapFlags, ProtFlags};
use std::io;
use std::ptr::{NonNull, null_mut};

/// A value that a sandbox and its worker both see. It must own no other memory.
pub struct Shared<T>(NonNull<T>);

impl<T> Shared<T> {
    pub fn new(value: T) -> io::Result<Shared<T>> {
        // SAFETY: the zeros are replaced before anything reads them.
        unsafe {
            let shared = Shared::<T>::zeroed()?;
            shared.0.write(value);
            Ok(shared)
        }
    }

    /// Pages that are never touched cost nothing.
    ///
    /// # Safety
    /// All zeros must be a valid `T`.
    pub unsafe fn zeroed() -> io::Result<Shared<T>> {
        let access = ProtFlags::READ | ProtFlags::WRITE;
        let flags = MapFlags::SHARED | MapFlags::NORESERVE;
        // SAFETY: a new mapping, at an address that the kernel chooses.
        let address =
            unsafe { rustix::mm::mmap_anonymous(null_mut(), size_of::<T>(), access, flags) }?;
        Ok(Shared(
            NonNull::new(address.cast()).ok_or(io::ErrorKind::OutOfMemory)?,
        ))
    }
}

impl<T> std::ops::Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the mapping lives as long as `self`.
        unsafe { self.0.as_ref() }
    }
}

impl<T> std::ops::DerefMut for Shared<T> {
    fn deref_mut(&mut self) -> &mut T {
        // SAFETY: as above.
        unsafe { self.0.as_mut() }
    }
}

impl<T> Drop for Shared<T> {
    fn drop(&mut self) {
        // SAFETY: this is the mapping that `zeroed` made.
        let _ = unsafe { rustix::mm::munmap(self.0.as_ptr().cast(), size_of::<T>()) };
    }
}
