// Not a module: the part of the native program that runs pairs. It shares nothing with veq.

/// How many states each pair is run from.
const STATES: u64 = 96;

type Shared = Rc<RefCell<u8>>;

#[rustfmt::skip]
#[derive(Clone, Copy)]
enum Side {
    Safe(fn(u8, u8, u8, &mut State, &mut Probe, &Cell<u8>, &Cell<u8>, &Shared, &Shared, &'static dyn Port) -> u8),
    Unsafe(unsafe fn(u8, u8, u8, &mut State, &mut Probe, &Cell<u8>, &Cell<u8>, &Shared, &Shared, &'static dyn Port, *mut u8, *mut u8) -> u8),
}

/// What lies outside the programs, and sees their events.
#[derive(Default)]
struct World {
    random: Cell<u64>,
    cells: [Cell<u8>; 3],
    shared: [Shared; 2],
    log: RefCell<Vec<(&'static str, u8, Memory)>>,
}

/// The cells, the statics, and each `RefCell` with whether it is free.
type Memory = ([u8; 6], [(Option<u8>, bool); 2]);

thread_local!(static WORLD: &'static World = Box::leak(Box::default()));

fn world() -> &'static World {
    WORLD.with(|world| *world)
}

impl World {
    fn below(&self, limit: usize) -> usize {
        let next = self.random.get().wrapping_mul(6364136223846793005);
        self.random.set(next.wrapping_add(1442695040888963407));
        (self.random.get() >> 33) as usize % limit
    }

    /// Mostly a small one, so that values meet and sums seldom overflow.
    fn byte(&self) -> u8 {
        [0, 0, 1, 1, 2, 3, 4, 7, 128, 255, self.below(256) as u8][self.below(11)]
    }

    fn memory(&self) -> Memory {
        let [a, b, c] = self.cells.each_ref().map(Cell::get);
        let look = |it: &Shared| {
            let value = it.try_borrow().ok().map(|it| *it);
            (value, it.try_borrow_mut().is_ok())
        };
        let bytes = [a, b, c, COUNT.load(SeqCst), DEPTH.get(), unsafe { TOTAL }];
        (bytes, self.shared.each_ref().map(look))
    }

    fn scramble(&self) {
        self.cells.iter().for_each(|cell| cell.set(self.byte()));
        COUNT.store(self.byte(), SeqCst);
        DEPTH.set(self.byte());
        unsafe { TOTAL = self.byte() };
        for shared in &self.shared {
            _ = shared.try_borrow_mut().map(|mut it| *it = self.byte());
        }
    }

    /// Logs all that an event can see, and at times writes all that it can reach.
    fn event(&self, name: &'static str, value: u8) -> u8 {
        self.log.borrow_mut().push((name, value, self.memory()));
        if self.below(2) == 0 {
            self.scramble();
        }
        self.byte()
    }

    fn event_or_panic(&self, name: &'static str, value: u8) -> u8 {
        let answer = self.event(name, value);
        assert!(self.below(8) != 0);
        answer
    }
}

impl Port for World {
    fn call(&self, value: u8) -> u8 {
        self.event_or_panic("call", value)
    }

    fn lend(&self, place: &mut u8) {
        *place = self.event_or_panic("lend", *place);
    }

    fn note(&self, value: u8) {
        self.event("note", value);
    }
}

/// The type argument of every program.
struct Probe(u8);

impl Source for Probe {
    fn draw(&mut self, value: u8) -> u8 {
        self.0 = self.0.wrapping_add(1);
        world().event_or_panic("draw", value) ^ self.0
    }
}

impl Clone for Probe {
    fn clone(&self) -> Probe {
        Probe(world().event_or_panic("clone", self.0))
    }
}

impl Drop for Probe {
    fn drop(&mut self) {
        world().event("drop", self.0);
    }
}

#[unsafe(export_name = "outside")]
extern "C" fn define_outside(value: u8) -> u8 {
    world().event("outside", value)
}

#[unsafe(export_name = "poke")]
unsafe extern "C" fn define_poke(target: *mut u8) {
    unsafe { *target = world().event("poke", *target) };
}

/// The events, and then the result and the state, unless the side has panicked.
fn outcome(side: Side, number: u64) -> impl PartialEq + std::fmt::Debug {
    let world = world();
    world.random.set(number.wrapping_mul(0x9e3779b97f4a7c15));
    world.scramble();
    world.log.take();
    let bytes = || (0..world.below(4)).map(|_| world.byte());
    let mut s = State {
        n: world.byte(),
        m: world.byte(),
        slot: bytes().next(),
        items: bytes().collect(),
        text: bytes().map(char::from).collect(),
        list: bytes().fold(None, |next, value| Some(Box::new(Node { value, next }))),
        kept: bytes().next().map(|value| Guard(value, world)),
    };
    let mut g = Probe(world.byte());
    let [x, y, i] = [(); 3].map(|()| world.byte());
    let [a, b] = [0, world.below(2)].map(|index| &world.cells[index]);
    let [l, r] = [0, world.below(2)].map(|index| &world.shared[index]);
    let targets = [a.as_ptr(), world.cells[2].as_ptr(), &raw mut TOTAL];
    let [p, q] = [(); 2].map(|()| targets[world.below(3)]);
    let result = catch_unwind(AssertUnwindSafe(|| match side {
        Side::Safe(f) => f(x, y, i, &mut s, &mut g, a, b, l, r, world),
        Side::Unsafe(f) => unsafe { f(x, y, i, &mut s, &mut g, a, b, l, r, world, p, q) },
    }));
    let kept = s.kept.as_ref().map(|guard| guard.0);
    let owned = (s.n, s.m, s.slot, s.items, s.text, s.list, kept, g.0);
    let returned = result.ok().map(|result| (result, owned, world.memory()));
    (world.log.take(), returned)
}

/// Prints one line, with the first difference, if there is any.
fn compare(name: &str, old: Side, new: Side) {
    for number in 0..STATES {
        let [old, new] = [old, new].map(|side| outcome(side, number));
        if old != new {
            return println!("{name} from state {number}, old: {old:?}, new: {new:?}");
        }
    }
}
