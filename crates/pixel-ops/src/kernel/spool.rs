//! Writing an output that is too large to stay in the cache.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use super::Backend;
#[cfg(target_arch = "x86_64")]
use super::Kind;
use crate::{Blank, Element};

/// Copies values to outputs, past the cache if the backend can.
///
/// It borrows the outputs, and its end makes the values visible like any others.
pub(crate) struct Spool<'a, 'out, T> {
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    backend: Backend,
    outputs: &'a mut [Blank<'out, T>],
    /// The fence must run on the thread that stored.
    same_thread: PhantomData<*const ()>,
}

impl Backend {
    /// Lends `write` a spool over `outputs`.
    pub(crate) fn spool<'out, T>(
        self,
        outputs: &mut [Blank<'out, T>],
        write: impl FnOnce(&mut Spool<'_, 'out, T>),
    ) {
        write(&mut Spool {
            backend: self,
            outputs,
            same_thread: PhantomData,
        });
    }
}

impl<T: Element> Spool<'_, '_, T> {
    /// Writes `values` to the front of an output.
    pub fn push(&mut self, output: usize, values: &[T]) {
        let out = &mut self.outputs[output];
        #[cfg(target_arch = "x86_64")]
        if let Some(cpu) = match self.backend.0 {
            Kind::Avx2(cpu) => Some(cpu),
            Kind::Avx512(cpu) => Some(cpu.avx2()),
            _ => None,
        } {
            // SAFETY: the kernel writes every value. The output stays borrowed until this spool is
            // dropped, which cannot be avoided as it is only lent out, and which runs the fence.
            unsafe { out.push_with(values.len(), |out| cpu.bypass(values, out)) };
            return;
        }
        out.push(values);
    }
}

#[cfg(target_arch = "x86_64")]
impl<T> Drop for Spool<'_, '_, T> {
    fn drop(&mut self) {
        // SAFETY: every x86-64 CPU has SSE.
        unsafe { std::arch::x86_64::_mm_sfence() };
    }
}
