//! Writes random programs that mix control flow, shadowing, structs and side effects in operands.
//! None of them can fail, and all end.

use std::{env, fmt::Write, fs, path::Path};

use fastrand::Rng;

const PROGRAMS: u64 = 24;
const NAMES: [&str; 3] = ["a", "b", "c"];

struct Generator {
    rng: Rng,
    loops: usize,
}

impl Generator {
    fn name(&mut self) -> &'static str {
        NAMES[self.rng.usize(..NAMES.len())]
    }

    /// An expression of type `u32`.
    fn value(&mut self, depth: u32) -> String {
        if depth == 0 {
            return match self.rng.u8(..7) {
                0 => format!("{}u32", self.rng.u32(..) >> self.rng.u8(..32)),
                1 => "(state.small as u32)".into(),
                2 => format!("state.cells[{}]", self.rng.u8(..4)),
                3 => "(state.wide as u32)".into(),
                _ => self.name().into(),
            };
        }
        let [left, right] = [(); 2].map(|()| self.value(depth - 1));
        let name = self.name();
        match self.rng.u8(..14) {
            0 => format!("({left}).wrapping_add({right})"),
            1 => format!("({left}).wrapping_mul({right})"),
            2 => format!("({left} ^ {right})"),
            3 => format!("({left} >> ({right} % 32))"),
            4 => format!("({left} / ({right} | 1))"),
            5 => format!("(if {} {{ {left} }} else {{ {right} }})", self.condition(depth - 1)),
            6 => format!("({name} ^ {{ {name} = {left}; {right} }})"),
            7 => format!("({{ let mut {name} = {left}; {right} }})"),
            8 => format!("({{ let with = {left}; state.stir(with) }} | {right})"),
            9 => format!(
                "(match ({left}).checked_sub({right}) {{ Some(0..=9) => 7, Some({name}) if {name} % 2 == 0 => {name}, _ => {name} }})"
            ),
            10 => format!("(({left} as i8 as i64 * {right} as i16 as i64) as u32)"),
            11 => format!("(({left} as f32 * 0.37 - {right} as f32) as u32)"),
            12 => format!("[{left}, {right}, {name}][{} as usize % 3]", self.name()),
            _ => format!("(({left}, {right}).{})", self.rng.u8(..2)),
        }
    }

    fn condition(&mut self, depth: u32) -> String {
        let [left, right] = [(); 2].map(|()| self.value(depth));
        match self.rng.u8(..4) {
            0 => format!("({left} < {right})"),
            1 => format!("({left} % 2 == 0 && {right} % 3 != 0)"),
            2 => format!("({left} % 3 == 0 || {right} % 2 == 1)"),
            _ => format!("matches!({left} % 8, 1 | 3..=5)"),
        }
    }

    fn looped(&mut self, head: String, depth: u32) -> String {
        self.loops += 1;
        let (level, body) = (self.loops, self.block(depth));
        self.loops -= 1;
        format!("'loop{level}: {head} {body}")
    }

    fn statement(&mut self, depth: u32) -> String {
        let (name, other, value) = (self.name(), self.name(), self.value(2));
        match self.rng.u8(..if depth == 0 { 8 } else { 13 }) {
            0 => format!("let mut {name} = {value};"),
            1 => format!("{name} ^= {value};"),
            2 => format!("state.cells[{} as usize % 4] = {value};", self.value(1)),
            3 => format!("({name}, state.cells[1]) = ({value}, {other});"),
            4 => format!(
                "{{ let copy = State {{ wide: -({value} as i64), ..state }}; let target = &mut state; *target = copy; }}"
            ),
            5 => format!("state.real = state.real * 0.5 + ({value} % 1000) as f32;"),
            6 => format!(
                "let State {{ cells: [mut {name}, .., last], .. }} = state; {other} ^= last;"
            ),
            7 => match (self.rng.usize(..=self.loops), self.rng.bool()) {
                (0, _) => format!("if {value} % 16 == 0 {{ return state; }}"),
                (level, breaks) => format!(
                    "if {} {{ {} 'loop{level}; }}",
                    self.condition(1),
                    if breaks { "break" } else { "continue" }
                ),
            },
            8 => format!(
                "if {} {} else {}",
                self.condition(1),
                self.block(depth - 1),
                self.block(depth - 1)
            ),
            9 => format!(
                "if let Some(mut {name}) = ({value}).checked_mul(3) {}",
                self.block(depth - 1)
            ),
            10 => self.looped(format!("for mut {name} in 0..({value} % 4)"), depth - 1),
            11 => self.looped(
                format!("for mut {name} in (1..=({value} % 9)).rev().step_by(3)"),
                depth - 1,
            ),
            _ => format!(
                "let mut fuel = 3; {}",
                self.looped("while { fuel -= 1; fuel > 0 }".into(), depth - 1)
            ),
        }
    }

    fn block(&mut self, depth: u32) -> String {
        let statements: Vec<_> = (0..3).map(|_| self.statement(depth)).collect();
        format!("{{\n{}\nstate.stir(a ^ b ^ c);\n}}", statements.join("\n"))
    }
}

fn main() {
    let (mut source, mut arms) = (String::new(), String::new());
    for seed in 0..PROGRAMS {
        let body = Generator { rng: Rng::with_seed(seed), loops: 0 }.block(2);
        let start = "let [mut a, mut b, mut c, _] = state.cells;";
        writeln!(source, "#[kernel] #[inline] fn program{seed}(mut state: State) -> State {{ {start} {body} state }}").unwrap();
        writeln!(arms, "{seed} => program{seed}(state),").unwrap();
    }
    writeln!(source, "pub const PROGRAMS: usize = {PROGRAMS};").unwrap();
    writeln!(source, "#[kernel] #[inline] pub fn run(program: usize, state: State) -> State {{ match program {{ {arms} _ => state }} }}").unwrap();
    fs::write(Path::new(&env::var_os("OUT_DIR").unwrap()).join("programs.rs"), source).unwrap();
    println!("cargo::rerun-if-changed=build.rs");
}
