//! A module's functions and variables.

use super::Module;
use super::api::{Llvm, Ref};
use std::collections::HashSet;
use std::ffi::{c_int, c_uint};
use std::iter;

/// Attribute indices.
const FUNCTION_ITSELF: c_uint = c_uint::MAX;
const FIRST_ARGUMENT: c_uint = 1;

/// `LLVMLinkage`.
pub(crate) enum Linkage {
    /// `linkonce_odr`: linked only into a module that uses it.
    OnDemand = 3,
    Internal = 8,
}

/// A function or a variable. Whatever could delete it needs the module that it borrows.
pub(crate) struct Symbol<'a> {
    module: &'a Module<'a>,
    raw: Ref,
    is_function: bool,
}

type Step = unsafe extern "C" fn(Ref) -> Ref;

/// # Safety
/// `first` and `next` must walk a list of `owner`, which must stay as it is meanwhile.
unsafe fn list(owner: Ref, first: Step, next: Step) -> impl Iterator<Item = Ref> {
    // SAFETY: the caller's contract.
    let step = |step: Step, from| Some(unsafe { step(from) }).filter(|raw| !raw.is_null());
    iter::successors(step(first, owner), move |&raw| step(next, raw))
}

impl Module<'_> {
    pub(crate) fn functions(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.walk(self.context.llvm.GetFirstFunction, self.context.llvm.GetNextFunction, true)
    }

    pub(crate) fn variables(&self) -> impl Iterator<Item = Symbol<'_>> {
        self.walk(self.context.llvm.GetFirstGlobal, self.context.llvm.GetNextGlobal, false)
    }

    fn walk(&self, first: Step, next: Step, is_function: bool) -> impl Iterator<Item = Symbol<'_>> {
        // SAFETY: both callers pass the steps of one of a module's lists, and `self` is borrowed.
        unsafe { list(self.raw, first, next) }.map(move |raw| Symbol {
            module: self,
            raw,
            is_function,
        })
    }

    /// The value of the variable `name`, if it is a constant of at least `N` little-endian words.
    pub(crate) fn constant<const N: usize>(&self, name: &str) -> Option<[u32; N]> {
        let llvm = self.context.llvm;
        let some = |raw: Ref| Some(raw).filter(|raw| !raw.is_null());
        let mut words = [[0; 4]; N];
        // SAFETY: each call gets what the one before it returned, checked for null. rustc writes
        // a constant without pointers as an array of bytes.
        unsafe {
            let variable =
                some((llvm.GetNamedGlobalWithLength)(self.raw, name.as_ptr(), name.len()))?;
            let value = some((llvm.GetInitializer)(variable))?;
            for (index, byte) in (0..).zip(words.as_flattened_mut()) {
                let element = some((llvm.GetAggregateElement)(value, index))?;
                *byte = (llvm.ConstIntGetZExtValue)(some((llvm.IsAConstantInt)(element))?) as u8;
            }
        }
        Some(words.map(u32::from_le_bytes))
    }

    pub(crate) fn function(&self, name: &str) -> Option<Symbol<'_>> {
        self.functions().find(|function| function.name() == name)
    }

    /// Deletes every call of the function `name` whose result, if any, is unused.
    pub(crate) fn erase_calls(&mut self, name: &str) {
        let llvm = self.context.llvm;
        let Some(function) = self.function(name) else { return };
        // SAFETY: only calls that nothing uses are erased. The list is read to its end before it
        // changes.
        unsafe {
            let users =
                list(function.raw, llvm.GetFirstUse, llvm.GetNextUse).map(|it| (llvm.GetUser)(it));
            let is_idle_call =
                |&it: &Ref| !(llvm.IsACallInst)(it).is_null() && (llvm.GetFirstUse)(it).is_null();
            let calls: HashSet<_> = users.filter(is_idle_call).collect();
            calls.into_iter().for_each(|call| (llvm.InstructionEraseFromParent)(call));
        }
    }

    /// Turns each copy of a few bytes from one stack variable to another into a load and a store,
    /// and returns whether there was one.
    pub(crate) fn load_and_store_short_copies(&mut self) -> bool {
        const MOST_BYTES: u64 = 16;
        let (llvm, context) = (self.context.llvm, self.context.raw);
        // SAFETY: every user of `llvm.memcpy` is a call with a destination, a source and a length.
        // The lists are read to their ends before they change.
        unsafe {
            let short_copy = |call: Ref| {
                let [to, from, len] = [0, 1, 2].map(|index| (llvm.GetOperand)(call, index));
                let is_on_stack = |pointer| !(llvm.IsAAllocaInst)(pointer).is_null();
                let is_fixed = !(llvm.IsAConstantInt)(len).is_null();
                (is_fixed && is_on_stack(to) && is_on_stack(from))
                    .then(|| (call, to, from, (llvm.ConstIntGetZExtValue)(len)))
                    .filter(|&(.., len)| (1..=MOST_BYTES).contains(&len))
            };
            let copies: Vec<_> = self
                .functions()
                .filter(|function| function.name().starts_with("llvm.memcpy."))
                .flat_map(|function| list(function.raw, llvm.GetFirstUse, llvm.GetNextUse))
                .filter_map(|it| short_copy((llvm.GetUser)(it)))
                .collect();
            let builder = (llvm.CreateBuilderInContext)(context);
            for &(call, to, from, len) in &copies {
                (llvm.PositionBuilderBefore)(builder, call);
                let integer = (llvm.IntTypeInContext)(context, 8 * len as c_uint);
                let value = (llvm.BuildLoad2)(builder, integer, from, c"".as_ptr());
                (llvm.SetAlignment)(value, 1);
                (llvm.SetAlignment)((llvm.BuildStore)(builder, value, to), 1);
                (llvm.InstructionEraseFromParent)(call);
            }
            (llvm.DisposeBuilder)(builder);
            !copies.is_empty()
        }
    }

    /// Hides every definition but those to `keep`, so that the optimiser may drop it.
    pub(crate) fn internalize(&self, keep: impl Fn(&str) -> bool) {
        for symbol in self.functions().chain(self.variables()).filter(Symbol::is_defined) {
            let name = symbol.name();
            if !keep(&name) && !name.starts_with("llvm.") {
                symbol.set_linkage(Linkage::Internal);
            }
        }
    }
}

impl PartialEq for Symbol<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.raw == other.raw
    }
}

impl Eq for Symbol<'_> {}

impl std::hash::Hash for Symbol<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.raw.hash(state);
    }
}

impl Symbol<'_> {
    /// The functions that call it or take its address, directly or through constants and variables.
    #[allow(clippy::mutable_key_type, reason = "a symbol hashes by its address")]
    pub(crate) fn users(&self) -> HashSet<Self> {
        let llvm = self.llvm();
        let (mut values, mut seen, mut users) = (vec![self.raw], HashSet::new(), HashSet::new());
        while let Some(value) = values.pop() {
            // SAFETY: every user is a live value, and an instruction is in a block of a function.
            unsafe {
                for user in
                    list(value, llvm.GetFirstUse, llvm.GetNextUse).map(|it| (llvm.GetUser)(it))
                {
                    if !(llvm.IsAInstruction)(user).is_null() {
                        let raw = (llvm.GetBasicBlockParent)((llvm.GetInstructionParent)(user));
                        users.insert(Self { module: self.module, raw, is_function: true });
                    } else if seen.insert(user) {
                        values.push(user);
                    }
                }
            }
        }
        users
    }

    fn llvm(&self) -> &'static Llvm {
        self.module.context.llvm
    }

    fn function(&self) -> Ref {
        assert!(self.is_function, "only functions have attributes");
        self.raw
    }

    fn attribute_kind(&self, name: &str) -> c_uint {
        // SAFETY: the pointer and length are those of one string.
        unsafe { (self.llvm().GetEnumAttributeKindForName)(name.as_ptr(), name.len()) }
    }

    pub(crate) fn name(&self) -> String {
        let mut length = 0;
        // SAFETY: the symbol is live, and LLVM returns its name's address and length.
        let bytes = unsafe {
            let start = (self.llvm().GetValueName2)(self.raw, &mut length);
            if length == 0 { &[] } else { std::slice::from_raw_parts(start, length) }
        };
        String::from_utf8_lossy(bytes).into()
    }

    pub(crate) fn is_defined(&self) -> bool {
        // SAFETY: the symbol is a live global value.
        unsafe { (self.llvm().IsDeclaration)(self.raw) == 0 }
    }

    pub(crate) fn set_linkage(&self, linkage: Linkage) {
        // SAFETY: the symbol is a live global value.
        unsafe { (self.llvm().SetLinkage)(self.raw, linkage as c_int) }
    }

    /// Adds one of LLVM's own attributes that takes no value.
    pub(crate) fn add_attribute(&self, name: &str) {
        let (llvm, kind) = (self.llvm(), self.attribute_kind(name));
        // SAFETY: the function is live, and the attribute is made in its context.
        unsafe {
            let attribute = (llvm.CreateEnumAttribute)(self.module.context.raw, kind, 0);
            (llvm.AddAttributeAtIndex)(self.function(), FUNCTION_ITSELF, attribute);
        }
    }

    /// Undoes `#[inline(never)]`.
    pub(crate) fn force_inlining(&self) {
        let (llvm, kind) = (self.llvm(), self.attribute_kind("noinline"));
        // SAFETY: the function is live, and each of its users that is a call is an instruction.
        unsafe {
            (llvm.RemoveEnumAttributeAtIndex)(self.function(), FUNCTION_ITSELF, kind);
            for user in
                list(self.raw, llvm.GetFirstUse, llvm.GetNextUse).map(|it| (llvm.GetUser)(it))
            {
                if !(llvm.IsACallInst)(user).is_null() {
                    (llvm.RemoveCallSiteEnumAttribute)(user, FUNCTION_ITSELF, kind);
                }
            }
        }
        self.add_attribute("alwaysinline");
    }

    /// Removes a `"name"="value"` attribute.
    pub(crate) fn remove_attribute(&self, name: &str) {
        let remove = self.llvm().RemoveStringAttributeAtIndex;
        // SAFETY: the function is live, and the pointer and length are those of one string.
        unsafe { remove(self.function(), FUNCTION_ITSELF, name.as_ptr(), name.len() as c_uint) }
    }

    fn instructions(&self) -> impl Iterator<Item = Ref> {
        let llvm = self.llvm();
        // SAFETY: a function lists blocks, and a block instructions.
        unsafe {
            list(self.function(), llvm.GetFirstBasicBlock, llvm.GetNextBasicBlock)
                .flat_map(|block| list(block, llvm.GetFirstInstruction, llvm.GetNextInstruction))
        }
    }

    /// Makes zero of every undefined value that flows into a join, such as the payload of a `None`.
    pub(crate) fn define_joined_values(&self) {
        let llvm = self.llvm();
        // SAFETY: a phi's operands are values, and zero is one of the values that undefined may be.
        unsafe {
            for phi in self.instructions().filter(|&it| !(llvm.IsAPHINode)(it).is_null()) {
                for index in 0..(llvm.GetNumOperands)(phi) as c_uint {
                    if (llvm.IsUndef)((llvm.GetOperand)(phi, index)) != 0 {
                        (llvm.SetOperand)(phi, index, (llvm.ConstNull)((llvm.TypeOf)(phi)));
                    }
                }
            }
        }
    }

    pub(crate) fn has_stack_variables(&self) -> bool {
        // SAFETY: an instruction is a value.
        self.instructions().any(|it| unsafe { !(self.llvm().IsAAllocaInst)(it).is_null() })
    }

    pub(crate) fn calls_through_a_pointer(&self) -> bool {
        let llvm = self.llvm();
        // SAFETY: only calls are asked for a callee.
        unsafe {
            self.instructions()
                .filter(|&instruction| !(llvm.IsACallInst)(instruction).is_null())
                .map(|call| (llvm.GetCalledValue)(call))
                .any(|callee| {
                    (llvm.IsAFunction)(callee).is_null() && (llvm.IsAInlineAsm)(callee).is_null()
                })
        }
    }

    /// Follows each call of this intrinsic with a compiler fence, for which no code is emitted.
    pub(crate) fn fence_after_calls(&self) {
        const ACQUIRE: c_int = 4;
        const SINGLE_THREAD: c_int = 1;
        let llvm = self.llvm();
        assert!(self.name().starts_with("llvm."), "only an intrinsic's every use is a call");
        // SAFETY: each user is a call, and a call never ends a block.
        unsafe {
            let builder = (llvm.CreateBuilderInContext)(self.module.context.raw);
            for call in list(self.function(), llvm.GetFirstUse, llvm.GetNextUse) {
                (llvm.PositionBuilderBefore)(
                    builder,
                    (llvm.GetNextInstruction)((llvm.GetUser)(call)),
                );
                (llvm.BuildFence)(builder, ACQUIRE, SINGLE_THREAD, c"".as_ptr());
            }
            (llvm.DisposeBuilder)(builder);
        }
    }

    /// The alignment of what the function's first argument points to.
    pub(crate) fn argument_alignment(&self) -> u64 {
        let (llvm, kind) = (self.llvm(), self.attribute_kind("align"));
        // SAFETY: the function is live, and the attribute is read only if it exists.
        unsafe {
            let attribute = (llvm.GetEnumAttributeAtIndex)(self.function(), FIRST_ARGUMENT, kind);
            if attribute.is_null() { 1 } else { (llvm.GetEnumAttributeValue)(attribute) }
        }
    }
}
