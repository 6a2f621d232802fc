//! One side's dynamic library, and the entry points that a harness has in it.

use crate::sandbox::Inside;
use std::path::Path;
use veq_core::work::Work;
use veq_core::work::native::{ALLOCATION, KIBIBYTE};
use veq_core::{Facets, Harness, Side};
use veq_runtime::Request;
use veq_runtime::coverage::{self, Coverage};
use veq_runtime::meter::{self, Costs, Meter};
use veq_runtime::native::{Enter, Exchange, Mark, ReleaseTo};

/// The address of a `veq_runtime::Entry`.
pub type Entry = *const ();

/// A loaded side. It is never unloaded, and loading it again costs next to nothing.
pub struct Library {
    handle: std::mem::ManuallyDrop<libloading::Library>,
    enter: Enter,
    meter: *mut Meter,
    /// The cost of one of its blocks.
    block: Work,
    /// Those that its harness keeps.
    facets: Facets,
    pub mark: Mark,
    pub release: ReleaseTo,
    pub last_comparison: Option<unsafe extern "C" fn(*mut [i128; 3]) -> bool>,
    /// `None` unless the side is instrumented.
    pub coverage: Option<*mut Coverage>,
}

impl Library {
    pub fn load(path: &Path, block: Work) -> Result<Library, String> {
        // SAFETY: veq built this library, with these symbols of these types.
        let load = || unsafe {
            let handle = std::mem::ManuallyDrop::new(libloading::Library::new(path)?);
            Ok(Library {
                enter: *handle.get(b"veq_enter")?,
                meter: handle.get::<meter::Find>(b"veq_meter")?(),
                block,
                facets: Facets::default(),
                mark: *handle.get(b"veq_mark")?,
                release: *handle.get(b"veq_release")?,
                last_comparison: handle.get(b"veq_last_comparison").ok().map(|it| *it),
                coverage: (handle.get::<coverage::Find>(b"veq_coverage").ok())
                    .map(|find| find())
                    .filter(|&coverage| (*coverage).blocks() > 0),
                handle,
            })
        };
        load().map_err(|error: libloading::Error| format!("cannot load a compiled side: {error}"))
    }

    /// Makes the side count its work for this sandbox.
    pub fn attach(&self, inside: &Inside) {
        let nanos = |work: Work| work.as_nanos() as i64;
        let meter = Meter {
            left: inside.work_left(),
            costs: Costs {
                block: nanos(self.block),
                allocation: nanos(ALLOCATION),
                kibibyte: nanos(KIBIBYTE),
            },
            entropy: inside.meter.next_seed(),
        };
        // SAFETY: the side stays loaded and is not running, and the count lasts as the sandbox does.
        unsafe { self.meter.write(meter) };
    }

    pub fn entry(&self, symbol: &str) -> Result<Entry, String> {
        // SAFETY: only the address is taken.
        let found = unsafe { self.handle.get::<Entry>(symbol.as_bytes()) };
        (found.map(|entry| *entry)).map_err(|error| format!("cannot find an entry point: {error}"))
    }

    /// Runs an entry point, and puts what it wrote into `output`.
    ///
    /// # Safety
    /// As `veq_runtime::native::veq_enter`.
    pub unsafe fn enter(
        &self,
        entry: Entry,
        request: Request,
        receiver: *mut u8,
        input: &[u8],
        output: &mut Vec<u8>,
    ) -> Exchange {
        let mut exchange = Exchange {
            request,
            facets: self.facets,
            receiver,
            input: input.as_ptr(),
            input_length: input.len(),
            output: std::ptr::null(),
            output_length: 0,
            result: 0,
            stage: veq_runtime::Stage::Building,
            panicked: false,
        };
        output.clear();
        // SAFETY: the caller's promise; the output is valid until the next call.
        unsafe {
            (self.enter)(entry, &mut exchange);
            output.extend(std::slice::from_raw_parts(
                exchange.output,
                exchange.output_length,
            ));
        }
        exchange
    }
}

/// A harness's entry points on one side.
pub struct Linked {
    pub library: Library,
    pub receiver: Option<Entry>,
    pub calls: Vec<LinkedCall>,
    /// Whether building and observing the receiver count as coverage.
    pub counts_receiver: bool,
}

pub struct LinkedCall {
    pub entry: Entry,
    /// `None` for an untranslated clause, and on the old side.
    pub clauses: Vec<Option<Entry>>,
    pub mutates: bool,
}

impl Linked {
    /// `block` is the cost of one block of these libraries.
    pub fn both(
        harness: &Harness,
        paths: &[impl AsRef<Path>; 2],
        block: Work,
    ) -> Result<[Linked; 2], String> {
        let [old, new] = paths.each_ref().map(AsRef::as_ref);
        let link = |side, path| Linked::new(harness, side, Library::load(path, block)?);
        Ok([link(Side::Old, old)?, link(Side::New, new)?])
    }

    fn new(harness: &Harness, side: Side, mut library: Library) -> Result<Linked, String> {
        library.facets = harness.shapes.facets();
        let find = |symbol: Option<&String>| symbol.map(|it| library.entry(it)).transpose();
        let calls = harness.calls.iter().map(|call| {
            let symbols = call.clauses.iter().map(|clause| clause.entry.as_ref().ok());
            let clauses = symbols.map(|symbol| find(symbol.filter(|_| side == Side::New)));
            Ok(LinkedCall {
                entry: library.entry(&call.entry)?,
                clauses: clauses.collect::<Result<_, _>>()?,
                mutates: call.mutates,
            })
        });
        Ok(Linked {
            calls: calls.collect::<Result<_, String>>()?,
            receiver: find(harness.receiver.as_ref().map(|receiver| &receiver.entry))?,
            library,
            counts_receiver: true,
        })
    }
}
