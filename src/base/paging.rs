//! Has the kernel read this program's code in large pages. By default it comes from the disk in
//! small ones, and then every later start maps thousands of them, one by one.

#![expect(unsafe_code, reason = "only the linker knows where the code lies")]

/// The advice comes too late for code that has run, and for all that lies near it.
#[used]
#[unsafe(link_section = ".init_array")]
static BEFORE_MAIN: extern "C" fn() = prefer_large_pages;

#[unsafe(link_section = ".text.apart_from_the_link_order")]
extern "C" fn prefer_large_pages() {
    unsafe extern "C" {
        static __executable_start: u8;
        static etext: u8;
    }
    let (start, end) = (&raw const __executable_start, &raw const etext);
    let length = end.addr().saturating_sub(start.addr());
    // SAFETY: this advice changes no memory, and a kernel that cannot follow it returns an error.
    unsafe { libc::madvise(start.cast_mut().cast(), length, libc::MADV_HUGEPAGE) };
}
