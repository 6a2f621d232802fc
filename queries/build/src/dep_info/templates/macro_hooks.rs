//! Linked into each procedural macro. Appends a kind, a name and a zero byte to a log for each file,
//! folder or variable that the macro looks at, and for the macro's own file.
#![no_std]

use core::ffi::{c_char, c_int, c_uint, c_void};

const ACCESS_MODE: c_int = 3;
const READ_ONLY: c_int = 0;

unsafe extern "C" {
    fn __real_getenv(name: *const c_char) -> *mut c_char;
    fn __real_open64(path: *const c_char, flags: c_int, ...) -> c_int;
    fn __real_opendir(path: *const c_char) -> *mut c_void;
    fn __real_stat64(path: *const c_char, found: *mut c_void) -> c_int;
    fn __real_statx(at: c_int, path: *const c_char, flags: c_int, mask: c_uint, found: *mut c_void) -> c_int;
    fn fopen(path: *const c_char, mode: *const c_char) -> *mut c_void;
    fn fprintf(file: *mut c_void, format: *const c_char, ...) -> c_int;
    fn fclose(file: *mut c_void) -> c_int;
    fn dladdr(address: *const c_void, info: *mut [*const c_char; 4]) -> c_int;
    fn abort() -> !;
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: unsafe extern "C" fn() = note_own_file;

unsafe extern "C" fn note_own_file() {
    let mut info = [core::ptr::null(); 4];
    unsafe {
        dladdr(note_own_file as *const c_void, &mut info);
        note(b'm', info[0]);
    }
}

unsafe fn note(kind: u8, name: *const c_char) {
    unsafe { write(c"%c%s%s%c".as_ptr(), kind, name, c"".as_ptr()) }
}

unsafe fn write(format: *const c_char, kind: u8, name: *const c_char, value: *const c_char) {
    unsafe {
        let log = __real_getenv(c"VEQ_MACRO_READS".as_ptr());
        if log.is_null() || name.is_null() || *name == 0 {
            return;
        }
        let file = fopen(log, c"a".as_ptr());
        // A read that is not logged would leave a stale verdict.
        if file.is_null() || fprintf(file, format, kind as c_int, name, value, 0) < 0 || fclose(file) != 0 {
            abort();
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_getenv(name: *const c_char) -> *mut c_char {
    unsafe {
        let value = __real_getenv(name);
        let shown = if value.is_null() { c"".as_ptr() } else { value };
        write(c"%c%s=%s%c".as_ptr(), b'v', name, shown);
        value
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_open64(path: *const c_char, flags: c_int, mode: c_uint) -> c_int {
    unsafe {
        if flags & ACCESS_MODE == READ_ONLY {
            note(b'f', path);
        }
        __real_open64(path, flags, mode)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_opendir(path: *const c_char) -> *mut c_void {
    unsafe {
        note(b'd', path);
        __real_opendir(path)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_stat64(path: *const c_char, found: *mut c_void) -> c_int {
    unsafe {
        note(b'f', path);
        __real_stat64(path, found)
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn __wrap_statx(at: c_int, path: *const c_char, flags: c_int, mask: c_uint, found: *mut c_void) -> c_int {
    unsafe {
        note(b'f', path);
        __real_statx(at, path, flags, mask, found)
    }
}
