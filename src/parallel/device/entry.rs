//! Writes a kernel's entry point: its parameters, and the call of one loop of `kernels/`.

use std::{fmt::Write, rc::Rc};

use super::{
    Pattern, Reduction,
    league::{self, Place},
    plan::{Plan, Skeleton, unit_axis},
};
use crate::{
    error::Result,
    kernel::{Emitted, GroupKind, Module, Ty, identifier},
    parallel::{
        operand::{Contribution, Mode, Operand, Packed, ScratchSpace},
        site::Site,
    },
    space::{Generated, KernelSource},
    view::Raw,
};

/// Bodies up to this weight are unrolled; for heavier ones that would only slow the compiler.
const LIGHT_BODY: usize = 90;

#[derive(Default)]
struct Entry {
    module: Module,
    parameters: Vec<String>,
    statements: String,
    /// Runs before the body, for each index.
    prologue: String,
    /// Runs after the loop.
    epilogue: String,
    may_start_early: bool,
}

pub fn generate(plan: &Plan<'_>) -> Result<Generated> {
    let (site, rank, mut entry) = (plan.launch.site, plan.launch.bounds.rank, Entry::default());
    let bodies = plan
        .program
        .bodies
        .iter()
        .map(|body| {
            entry.module.function(&body.function(), plan.league().map(|_| GroupKind::Threads))
        })
        .collect::<Result<Vec<_>>>()?;
    let stages =
        plan.program.stages.iter().map(|stage| entry.module.function(&stage.body.function(), None));
    let stages = stages.collect::<Result<Vec<_>>>()?;
    let fused_weight: usize = stages.iter().map(|stage| stage.weight).sum();
    let unrolled = bodies.iter().all(|body| body.weight + fused_weight <= LIGHT_BODY);
    let resident = plan.launch.bounds.resident_teams;
    // Such a launch takes the driver a fifth less time.
    entry.may_start_early = (unrolled && plan.is_small()) || resident > 0;
    if entry.may_start_early {
        entry.line("admit_next_kernel();".to_owned());
    }
    // A plain `for` waits only once it has found its index, unless bins start from what a view holds.
    let has_bins = plan.bins.iter().any(|bins| *bins > 0);
    if entry.may_start_early
        && (plan.program.pattern == Pattern::Reduce || resident > 0 || has_bins)
    {
        entry.line("await_earlier_kernels();".to_owned());
    }
    if plan.program.pattern == Pattern::Reduce {
        entry.line("const u32 ticket = take_ticket(results);".to_owned());
    }
    let mut items: Vec<_> =
        (0..plan.launch.operands.len()).map(|number| entry.operand(plan, number)).collect();
    entry.assemble(plan.launch.operands, &mut items);
    // Each thread of a team changes a copy of the team's element.
    let is_copied = |operand: &Operand<'_>| {
        matches!(operand, Operand::View(_, Mode::Each | Mode::Overwrite | Mode::Permuted(_)))
    };
    let copied = (0..items.len())
        .filter(|&number| plan.league().is_some() && is_copied(&plan.launch.operands[number]));
    let copied: Vec<_> = copied
        .collect::<Vec<_>>()
        .into_iter()
        .map(|number| (number, std::mem::replace(&mut items[number], format!("copy{number}"))))
        .collect();

    // A body takes the index, the modes' items, a scan's prefix, and then the captures.
    let own = plan.program.stages.first().map_or(items.len(), |stage| stage.operands.start);
    let modes = plan.launch.operands[..own]
        .iter()
        .take_while(|operand| {
            !matches!(
                operand,
                Operand::Value { .. }
                    | Operand::View(_, Mode::Read)
                    | Operand::Repeated(..)
                    | Operand::Assembly { is_mode: false, .. }
            )
        })
        .count();
    let adapted_index = entry.module.adapted(&bodies[0].parameters[0], "index");
    let call = |body: &Emitted, prefix: Option<String>| {
        let inputs = [adapted_index.clone()]
            .into_iter()
            .chain(items[..modes].to_vec())
            .chain(prefix)
            .chain(items[modes..own].to_vec());
        format!("{}(context, {})", body.name, inputs.collect::<Vec<_>>().join(", "))
    };
    let (index, mut value) = (format!("Array<usize, {rank}> index"), call(&bodies[0], None));

    let mut fused = String::new();
    for (number, (stage, body)) in plan.program.stages.iter().zip(&stages).enumerate() {
        let index = entry.module.adapted(&body.parameters[0], "index");
        let inputs = [&[index], &items[stage.operands.clone()]].concat().join(", ");
        write!(
            fused,
            "\n    context.enter_stage({}); {}(context, {inputs});",
            number + 1,
            body.name
        )
        .unwrap();
    }
    if !fused.is_empty() {
        fused.push_str("\n    context.enter_stage(0); ");
    }
    for (number, element) in &copied {
        value = format!(
            "team::with_copy<Threads>({element}, [&](auto copy{number}) SOKKO_INLINED {{ return {value}; }})"
        );
    }

    let mut output = String::new();
    if let Some(reduction) = &plan.program.reduction {
        let single = entry.reducer(reduction)?;
        (output, value) = (
            entry.module.ty(&single.output),
            format!("{}(context, &reducer, {value})", single.name),
        );
    }
    // The barrier follows the zeroing of scratch.
    let barrier = if entry.prologue.is_empty() { "" } else { "__syncthreads(); " };
    entry.line(format!(
        "auto body = [&]({index}) SOKKO_INLINED {{ {}{barrier}{fused}return {value}; }};",
        entry.prologue
    ));

    let (header, range) = match (&plan.skeleton, plan.program.pattern) {
        (Skeleton::Tiles(tiling), pattern) => {
            let walk = format!("for_each<{}, {unrolled}", tiling.template_arguments());
            if pattern == Pattern::For {
                entry.line(format!("{walk}, {}>(range, body);", entry.may_start_early));
            } else {
                entry.line(format!("{output} total = identity;"));
                entry.line(format!("{walk}>(range, [&]({index}) SOKKO_INLINED {{ total = combine(total, body(index)); }});"));
            }
            (if pattern == Pattern::For { "for_each" } else { "reduce" }, format!("Tiles<{rank}>"))
        }
        (Skeleton::Teams(_), pattern) => {
            if pattern == Pattern::For {
                entry.line("team::run(context, range, body);".to_owned());
            } else {
                entry.line(format!("{output} total = identity;"));
                entry.line(format!("team::run(context, range, [&]({index}) SOKKO_INLINED {{ total = combine(total, body(index)); }});"));
                entry.line("if (threadIdx.x != 0) total = identity;".to_owned());
            }
            ("team", format!("team::League<{rank}>"))
        }
        (Skeleton::Line(_), _) => {
            entry.line(format!(
                "{output} total = fold_line<{unrolled}>(range, identity, body, combine);"
            ));
            ("reduce", "Line".to_owned())
        }
        (Skeleton::Scan { items }, _) => {
            let prefix = entry.module.aggregate(
                &bodies[1].parameters[1 + modes],
                &["exclusive".to_owned(), "inclusive".to_owned()],
            );
            let consume = call(&bodies[1], Some(prefix));
            entry.line(format!("auto consume = [&]({index}, {output} exclusive, {output} inclusive) SOKKO_INLINED {{ {consume}; }};"));
            let scan = match plan
                .program
                .reduction
                .as_ref()
                .and_then(|reduction| reduction.combined_bytes)
            {
                Some(bytes) => format!("scan_carrying<{items}, {bytes}>"),
                None => format!("scan_whole<{items}, {unrolled}>"),
            };
            entry.line(format!("{scan}(range, identity, body, combine, consume);"));
            ("scan", format!("Scan<{output}>"))
        }
    };

    let Entry { module, mut parameters, statements, mut epilogue, may_start_early, .. } = entry;
    if plan.program.pattern == Pattern::Reduce {
        parameters.insert(0, format!("Results<{output}> results"));
        epilogue
            .push_str("  finish_reduction(control, results, ticket, total, identity, combine);\n");
    }
    // Profilers show this name. Only the letters and digits of a label reach it.
    let name = identifier(&site.label.unwrap_or(header).replace([' ', '-'], "_"), 0) + "_kernel";
    let parameters: String =
        parameters.iter().map(|parameter| format!(",\n    {parameter}")).collect();
    let (definitions, checks, needs) = module.finish();
    let (settings, workspace_bytes) = plan
        .league()
        .map(|league| league.settings(&needs, plan.program.pattern))
        .unwrap_or_default();
    let are_apart = header == "for_each" && epilogue.is_empty();
    let settings =
        if are_apart { "#define SOKKO_THREADS_ARE_APART\n".to_owned() } else { settings };
    let includes: String = [header]
        .iter()
        .chain(&needs.headers)
        .map(|header| format!("#include \"{header}.hpp\"\n"))
        .collect();
    let bounds = match resident {
        0 => "__launch_bounds__(BLOCK_THREADS)".to_owned(),
        _ => format!("SOKKO_RESIDENT({resident})"),
    };
    let code = format!(
        "{settings}{includes}\nnamespace sokko {{\n\n{definitions}\
         extern \"C\" __global__ void {bounds} {name}(\n    Control control,\n    {range} range{parameters}) {{\n  \
         Context context{{control, false}};\n{statements}{epilogue}}}\n\n}}  // namespace sokko\n"
    );
    Ok(Generated {
        source: KernelSource { entry: name, code, fast_math: site.fast_math },
        blames: [site]
            .into_iter()
            .chain(plan.program.stages.iter().map(|stage| stage.site))
            .map(Site::blame)
            .collect(),
        checks,
        may_start_early,
        workspace_bytes,
    })
}

/// The item of a mode that needs nothing but its view: an element, or the view itself.
fn element_item(view: &str, mode: Mode<'_>) -> String {
    match mode {
        Mode::Each => format!("access::each({view}, index)"),
        Mode::Overwrite => format!("access::overwrite({view}, index)"),
        _ => view.to_owned(),
    }
}

impl Entry {
    fn line(&mut self, statement: String) {
        writeln!(self.statements, "  {statement}").unwrap();
    }

    /// Declares an operand, and gives the expression for its item at `index`.
    fn operand(&mut self, plan: &Plan<'_>, number: usize) -> String {
        let (name, bins) = (format!("operand{number}"), plan.bins[number]);
        let (view, mode) = match &plan.launch.operands[number] {
            Operand::Scratch(scratch) => {
                self.scratch(
                    &name,
                    scratch,
                    plan.league()
                        .and_then(|league| league.places[number])
                        .expect("scratch has a place"),
                );
                return name;
            }
            Operand::Assembly { .. } => return name,
            Operand::View(view, mode) => (view, *mode),
            Operand::Repeated(first, mode) => {
                return element_item(&format!("operand{first}"), *mode);
            }
            Operand::Value { value, by_reference } => {
                self.value(&name, *value);
                if !by_reference {
                    return name;
                }
                self.line(format!("auto* pointer{number} = &{name};"));
                return format!("pointer{number}");
            }
        };

        let is_written_later = plan.launch.operands.iter().any(|other| {
            matches!(other, Operand::Repeated(first, Mode::Each | Mode::Overwrite) if *first == number)
        });
        let element = self.view(&name, view, if is_written_later { Mode::Each } else { mode });
        let table = format!("table_of_{name}");
        if let Some(view) = mode.table() {
            self.view(&table, &view, Mode::Read);
        }
        match mode {
            Mode::Rows => format!("access::row({name}, index)"),
            Mode::Segments(..) => format!("access::segment({name}, {table}, index)"),
            Mode::Permuted(_) => format!("access::permuted({name}, {table}, index)"),
            Mode::Tiles(extents) => {
                self.parameters.push(format!("Array<usize, {}> {name}_tile", extents.len()));
                format!("access::tile({name}, {name}_tile, index)")
            }
            Mode::Accumulate(Contribution { method, .. }) if bins > 0 => {
                let is_sum = *method == "add";
                self.line(format!("__shared__ {element} bins{number}[{bins}];"));
                self.line(format!(
                    "auto private{number} = access::privatise<{is_sum}>({name}, bins{number});"
                ));
                writeln!(self.epilogue, "  access::contribute<{is_sum}>({name}, bins{number}, [](auto& held, auto part) SOKKO_INLINED {{ cell::{method}(held, part); }});").unwrap();
                format!("private{number}")
            }
            _ => element_item(&name, mode),
        }
    }

    /// Builds each struct from the items of its fields, and takes those off the list.
    fn assemble(&mut self, operands: &[Operand<'_>], items: &mut Vec<String>) {
        for (number, operand) in operands.iter().enumerate().rev() {
            let Operand::Assembly { ty, .. } = operand else { continue };
            let ref ty @ Ty::Record(ref record) = ty() else { unreachable!("it is a struct") };
            let fields = items.split_off(items.len() - record.fields.len());
            let assembled = self.module.aggregate(ty, &fields);
            self.line(format!("auto {} = {assembled};", items[number]));
        }
    }

    fn scratch(&mut self, name: &str, scratch: &ScratchSpace<'_>, place: Place) {
        let (element, rank) = (self.module.ty(&(scratch.element)()), scratch.extents.len());
        self.parameters.push(format!("team::ScratchPlace<{rank}> {name}_place"));
        if league::is_fixed(scratch) {
            let extents: Vec<_> = scratch.extents.iter().map(usize::to_string).collect();
            self.line(format!("{name}_place.extents = {{{{{}}}}};", extents.join(", ")));
        }
        let memory = if place.is_shared { "team::shared_scratch()" } else { "range.own_scratch()" };
        write!(self.prologue, "auto {name} = team::scratch<{element}>({memory}, {name}_place); ")
            .unwrap();
    }

    /// Declares a view, and gives the type of its elements.
    fn view(&mut self, name: &str, view: &Raw<'_>, mode: Mode<'_>) -> String {
        let element = if matches!(mode, Mode::Atomic) {
            Ty::Atomic(Box::new((view.element)()))
        } else {
            (view.element)()
        };
        let (element, rank) = (self.module.ty(&element), view.extents.len());
        // Rust's borrows keep these promises, which let loads move past stores. They could move
        // past the wait for earlier kernels too.
        let pointer = match mode {
            _ if self.may_start_early => format!("{element}*"),
            Mode::Read => format!("const {element}* __restrict__"),
            Mode::Accumulate(_) | Mode::Atomic | Mode::Shared => format!("{element}*"),
            _ => format!("{element}* __restrict__"),
        };
        self.parameters.push(format!("{pointer} {name}_data, Shape<{rank}> {name}_shape"));
        self.line(format!(
            "auto {name} = access::open<{element}, {}>({name}_data, {name}_shape);",
            unit_axis(view)
        ));
        element
    }

    /// Declares a value, with one parameter for each number or array of numbers in it.
    fn value(&mut self, name: &str, value: &dyn Packed) {
        let (ty, parameters) = (value.ty(), &mut self.parameters);
        let assembled = self.module.assemble(&ty, &mut |module, part| {
            let mut innermost = part;
            while let Ty::Array(item, 1..) = innermost {
                innermost = item;
            }
            innermost.scalar()?;
            let leaf = format!("leaf{}", parameters.len());
            parameters.push(format!("{} {leaf}", module.ty(part)));
            Some(leaf)
        });
        // A reference, so that an array is read where it is and not copied by every thread.
        self.line(format!("auto&& {name} = {assembled};"));
    }

    /// Declares `reducer`, `identity` and `combine`, and gives `single`.
    fn reducer(&mut self, reduction: &Reduction<'_>) -> Result<Rc<Emitted>> {
        let [identity, single, combine] =
            reduction.methods.map(|method| self.module.callee(method.function(), None));
        let (identity, combine) = (identity?, combine?);
        let output = self.module.ty(&identity.output);

        self.value("reducer", reduction.reducer);
        self.line(format!("const {output} identity = {}(context, &reducer);", identity.name));
        self.line(format!(
            "auto combine = [&]({output} left, {output} right) SOKKO_INLINED {{ return {}(context, &reducer, left, right); }};",
            combine.name
        ));
        single
    }
}
