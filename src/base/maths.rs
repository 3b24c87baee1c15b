//! The two functions of C's maths library that this program and its dependencies call.
//!
//! Against glibc that library is a file of its own, and loading it is a twentieth of a short command.

#![expect(unsafe_code, reason = "each has the name and the signature that C gives it")]

#[unsafe(no_mangle)]
extern "C" fn log(x: f64) -> f64 {
    libm::log(x)
}

#[unsafe(no_mangle)]
extern "C" fn pow(base: f64, exponent: f64) -> f64 {
    libm::pow(base, exponent)
}
