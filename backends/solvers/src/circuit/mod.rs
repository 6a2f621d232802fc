//! Terms as circuits of single bits.

mod blast;
mod cone;
mod graph;
mod words;

pub(crate) use blast::Blaster;
pub(crate) use cone::Cone;
pub(crate) use graph::{Gate, Graph, Lit};
