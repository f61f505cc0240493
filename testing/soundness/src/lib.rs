//! Safe programs that must not compile, each with the error that it must get.
//!
//! `cargo xtask ci doctest` checks the codes. Those that compile and must be stopped later are in
//! `tests/`.

/// An operator may hold a table,
///
/// ```
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Lookup([u64; 4]);
///
/// impl prim_kernels::Predicate for Lookup {
///     type Item = u8;
///     fn test(self, _: u8) -> bool { true }
/// }
/// prim_kernels::instances! { find_if lookup: Lookup; }
/// # fn main() {}
/// ```
mod a_table {}

/// but not a reference to one,
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Lookup(&'static [u32; 256]);
///
/// impl prim_kernels::Predicate for Lookup {
///     type Item = u8;
///     fn test(self, _: u8) -> bool { true }
/// }
/// prim_kernels::instances! { find_if lookup: Lookup; }
/// # fn main() {}
/// ```
mod a_reference {}

/// however it is wrapped,
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Lookup(bool, Option<&'static str>);
///
/// impl prim_kernels::Predicate for Lookup {
///     type Item = u8;
///     fn test(self, _: u8) -> bool { true }
/// }
/// prim_kernels::instances! { find_if lookup: Lookup; }
/// # fn main() {}
/// ```
mod a_wrapped_reference {}

/// nor the address of code.
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy)]
/// #[repr(C)]
/// struct Lookup(fn(u8) -> bool);
///
/// impl prim_kernels::Predicate for Lookup {
///     type Item = u8;
///     fn test(self, _: u8) -> bool { true }
/// }
/// prim_kernels::instances! { find_if lookup: Lookup; }
/// # fn main() {}
/// ```
mod a_function_pointer {}

/// An address becomes memory only in `unsafe` code.
///
/// ```compile_fail,E0133
/// simt::Global::from_raw_parts(64 as *mut u32, 1);
/// ```
mod an_address {}

/// Global memory cannot be read as references,
///
/// ```compile_fail,E0277
/// simt::Global::<u64>::EMPTY.cast::<&u32>();
/// ```
mod a_global_cast {}

/// nor can workgroup memory.
///
/// ```compile_fail,E0277
/// simt::Arena::new().take::<u64>(1).cast::<&u32>();
/// ```
mod a_shared_cast {}

/// `plain!` does not vouch for another type of the same name,
///
/// ```compile_fail,E0277
/// #[derive(Clone, Copy)]
/// struct Id { a: &'static u32 }
/// prim_kernels::plain! { #[cfg(any())] struct Id { a: u64 } }
/// ```
mod another_struct {}

/// or of another form,
///
/// ```compile_fail,E0769
/// #[derive(Clone, Copy)]
/// struct Id(&'static u32);
/// prim_kernels::plain! { #[cfg(any())] struct Id { a: u64 } }
/// ```
mod a_tuple_struct {}

/// or a union,
///
/// ```compile_fail,E0784
/// #[derive(Clone, Copy)]
/// union Id { a: u64, b: &'static u32 }
/// prim_kernels::plain! { #[cfg(any())] struct Id { a: u64 } }
/// ```
mod a_union {}

/// and a field that is not there does not hide padding.
///
/// ```compile_fail,E0026
/// prim_kernels::plain! { struct Padded { a: u8, #[cfg(any())] b: [u8; 3], c: u32 } }
/// ```
mod a_missing_field {}

/// A test of one type cannot be declared a test of another.
///
/// ```compile_fail,E0271
/// #[derive(Clone, Copy)]
/// struct Wide;
/// impl prim_kernels::Predicate for Wide {
///     type Item = u64;
///     fn test(self, _: u64) -> bool { true }
/// }
/// impl prim::Condition<u8> for Wide {
///     type Kernel = Wide;
/// }
/// ```
mod a_second_impl {}

/// The hidden macros neither lend a type a built-in kernel,
///
/// ```compile_fail,E0080
/// #[derive(Clone, Copy)]
/// struct Any;
/// impl prim_kernels::Combine for Any {
///     type Item = u8;
///     fn combine(self, a: u8, _: u8) -> u8 { a }
/// }
/// prim_kernels::instance::reduce!(None, "reduce_sum_64", Any);
/// let _ = <Any as prim_kernels::instance::HasReduce>::REDUCE;
/// ```
mod a_built_in_kernel {}

/// nor take packs that nobody has vouched for.
///
/// ```compile_fail,E0308
/// #[derive(Clone, Copy)]
/// struct Any;
/// impl prim_kernels::Combine for Any {
///     type Item = u8;
///     fn combine(self, a: u8, _: u8) -> u8 { a }
/// }
/// prim_kernels::instance::reduce!(Some(&const { simt::Library::new("", &[]) }), "reduce_sum_64", Any);
/// let _ = <Any as prim_kernels::instance::HasReduce>::REDUCE;
/// ```
mod unvouched_packs {}
