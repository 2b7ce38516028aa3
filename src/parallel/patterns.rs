//! What the three macros call. Each closure comes with a second one that describes it.

use std::cell::Cell;

use smallvec::SmallVec;

use super::{
    LaunchIndex, Policy,
    device::{self, Body, Pattern, Program, Reduction, Target},
    host,
    launch::Launch,
    operand::{Argument, Operands},
    policy::Bounds,
    recorded::{self, Recorded, Work},
    reducers::{Prefix, Reducer, methods_of},
    site::{Site, Trusted},
};
use crate::{
    error::Result,
    kernel::{Element, Value, panic::catch, witness::Describe},
    profile::{Activity, Region},
    space::{Executor, Host, Space},
    view::{Raw, ViewMut},
};

/// Bounded by the shared memory of one block.
const MOST_REDUCED_BYTES: usize = 1024;
const MOST_SCANNED_BYTES: usize = 128;

/// Checks a launch, shows its source to whoever asked, and records it, or runs it on a GPU or through
/// `on_host`, which borrows nothing.
#[inline]
fn launch<const R: usize, A: Argument<R>, T>(
    site: Trusted,
    space: &Space,
    bounds: Bounds,
    arguments: A,
    program: &Program<'_>,
    on_host: impl Fn(&host::Plan<'_>, &A) -> Result<T>,
) -> Result<Option<T>> {
    let mut operands = Operands::new();
    arguments.declare_all(&mut operands);
    let launch = Launch::new(site.0, space, bounds, &operands)?;
    if let Some(Reduction { target: Target::View(view), .. }) = &program.reduction {
        launch.check_residence(view)?;
    }
    if let Some(observer) = space.observer().filter(|_| !program.bodies.is_empty()) {
        device::observe(&launch, program, observer)?;
    }
    if let Some(recording) = space.recording() {
        recorded::check(&launch, program)?;
        drop(operands);
        let work = Box::new(Kept::<R, _, _>(arguments, on_host));
        // SAFETY: both checks have passed.
        let recorded = unsafe { Recorded::new(site.0, space, bounds, program, work) };
        return recording.log(|log| log.launches.push(Box::new(recorded))).map(|()| None);
    }

    match space.executor() {
        Executor::Gpu(open) => {
            device::run(&launch, program, &open.0, &|| arguments.accept()).map(|()| None)
        }
        Executor::Host(_) if space.rehearsal().is_some() => Ok(None),
        Executor::Host(threads) => {
            arguments.accept();
            let _region = Region::start(Activity::Kernel, || site.0.name());
            let plan = host::Plan::new(&launch, threads, program.pattern == Pattern::Reduce);
            on_host(&plan, &arguments).map(Some)
        }
    }
}

struct Kept<const R: usize, A, OnHost>(A, OnHost);

impl<const R: usize, A: Argument<R>, T, OnHost: Fn(&host::Plan<'_>, &A) -> Result<T>> Work
    for Kept<R, A, OnHost>
{
    fn declare<'a>(&'a self, operands: &mut Operands<'a>) {
        self.0.declare_all(operands);
    }

    fn run_on_host(&self, plan: &host::Plan<'_>) -> Result<()> {
        self.1(plan, &self.0).map(drop)
    }
}

/// Captures are passed to a body as items. Through one of its own, an item could leave the launch.
fn refuse_captures<Body>(_: &Body) {
    const { assert!(size_of::<Body>() == 0, "a kernel cannot call a closure") };
}

/// If a GPU can scan those alone, which takes whole words.
const fn combined_bytes<T: Value, Fold: Reducer<T>>() -> Option<usize> {
    match Fold::COMBINED_BYTES {
        Some(super::reducers::CombinedBytes(bytes @ 4..=MOST_SCANNED_BYTES))
            if bytes % 4 == 0 && bytes < size_of::<Fold::Output>() =>
        {
            Some(bytes)
        }
        _ => None,
    }
}

fn reduction<'a, T: Value, Fold: Reducer<T>>(
    reducer: &'a Fold,
    target: Target<'a>,
) -> Option<Reduction<'a>> {
    const { assert!(size_of::<Fold::Output>() > 0, "a reducer's output needs at least one byte") };
    Some(Reduction {
        reducer,
        methods: methods_of::<T, Fold>(),
        output_bytes: size_of::<Fold::Output>(),
        combined_bytes: combined_bytes::<T, Fold>().filter(|_| matches!(target, Target::Nowhere)),
        target,
    })
}

pub fn for_each<const R: usize, P: Policy<R>, A: Argument<R>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    body: impl Fn(P::Index, A::Item) + Sync,
    describe: Describe<(P::Index, A::Item), ()>,
) -> Result<()> {
    refuse_captures(&body);
    let program = Program {
        pattern: Pattern::For,
        bodies: &[Body::new(describe)],
        reduction: None,
        stages: &[],
    };
    launch(site, space, Bounds::of(policy), arguments, &program, move |plan, arguments| {
        if const { P::HAS_HOST_FORM } {
            host::for_each::<R, P, A>(
                plan,
                arguments,
                #[inline(always)]
                |index, item| body(LaunchIndex::at(index), item),
            )
        } else {
            unreachable!("only a GPU runs this kernel")
        }
    })
    .map(drop)
}

pub fn reduce<const R: usize, P: Policy<R>, A: Argument<R>, T: Value, Fold: Reducer<T>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    reducer: Fold,
    body: impl Fn(P::Index, A::Item) -> T + Sync,
    describe: Describe<(P::Index, A::Item), T>,
) -> Result<Fold::Output> {
    let result = Cell::new(Fold::Output::ZERO);
    let fold = |bytes: &[u8]| {
        let partials = bytes.chunks_exact(size_of::<Fold::Output>());
        // SAFETY: each chunk is a value that a kernel stored.
        let partials: SmallVec<_, 8> = partials
            .map(|value| unsafe { value.as_ptr().cast::<Fold::Output>().read_unaligned() })
            .collect();
        catch(|| result.set(host::fold_blocks(reducer, &partials)))
    };
    reduce_to(site, space, policy, arguments, reducer, Target::Host(&fold), body, describe)
        .map(|on_host| on_host.unwrap_or(result.get()))
}

#[allow(clippy::too_many_arguments, reason = "only a macro calls this")]
pub fn reduce_into<'a, const R: usize, P: Policy<R>, A: Argument<R>, T: Value, Fold: Reducer<T>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    reducer: Fold,
    result: impl Into<ViewMut<'a, Fold::Output, 0>>,
    body: impl Fn(P::Index, A::Item) -> T + Sync,
    describe: Describe<(P::Index, A::Item), T>,
) -> Result<()> {
    reduce_to(
        site,
        space,
        policy,
        arguments,
        reducer,
        Target::View(result.into().raw()),
        body,
        describe,
    )
    .map(drop)
}

/// Also gives the result if the launch ran on the host.
#[allow(clippy::too_many_arguments, reason = "it takes what the macro gave")]
fn reduce_to<const R: usize, P: Policy<R>, A: Argument<R>, T: Value, Fold: Reducer<T>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    reducer: Fold,
    target: Target<'_>,
    body: impl Fn(P::Index, A::Item) -> T + Sync,
    describe: Describe<(P::Index, A::Item), T>,
) -> Result<Option<Fold::Output>> {
    const {
        assert!(
            size_of::<Fold::Output>() <= MOST_REDUCED_BYTES,
            "a reduction's result has at most 1024 bytes"
        )
    };
    refuse_captures(&body);
    let place = target.view().map(|view| view.data);
    let program = Program {
        pattern: Pattern::Reduce,
        bodies: &[Body::new(describe)],
        reduction: reduction(&reducer, target),
        stages: &[],
    };
    launch(site, space, Bounds::of(policy), arguments, &program, move |plan, arguments| {
        let result = host::reduce(
            plan,
            arguments,
            reducer,
            #[inline(always)]
            |index, item| body(LaunchIndex::at(index), item),
        )?;
        deliver(result, place);
        Ok(result)
    })
}

#[allow(clippy::too_many_arguments, clippy::type_complexity, reason = "only a macro calls this")]
pub fn scan<P: Policy<1>, A: Argument<1>, T: Value, Fold: Reducer<T>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    reducer: Fold,
    body: impl Fn(P::Index, A::Item) -> T + Sync,
    describe_body: Describe<(P::Index, A::Item), T>,
    consume: impl Fn(P::Index, A::Item, Prefix<Fold::Output>) + Sync,
    describe_consume: Describe<(P::Index, A::Item, Prefix<Fold::Output>), ()>,
) -> Result<()> {
    let bodies = [Body::new(describe_body), Body::new(describe_consume)];
    scan_to(site, space, policy, arguments, reducer, Target::Nowhere, &bodies, (body, consume))
}

#[allow(clippy::too_many_arguments, clippy::type_complexity, reason = "only a macro calls this")]
pub fn scan_into<'a, P: Policy<1>, A: Argument<1>, T: Value, Fold: Reducer<T>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    reducer: Fold,
    total: impl Into<ViewMut<'a, Fold::Output, 0>>,
    body: impl Fn(P::Index, A::Item) -> T + Sync,
    describe_body: Describe<(P::Index, A::Item), T>,
    consume: impl Fn(P::Index, A::Item, Prefix<Fold::Output>) + Sync,
    describe_consume: Describe<(P::Index, A::Item, Prefix<Fold::Output>), ()>,
) -> Result<()> {
    let bodies = [Body::new(describe_body), Body::new(describe_consume)];
    scan_to(
        site,
        space,
        policy,
        arguments,
        reducer,
        Target::View(total.into().raw()),
        &bodies,
        (body, consume),
    )
}

#[allow(clippy::too_many_arguments, reason = "it takes what the macro gave")]
fn scan_to<P: Policy<1>, A: Argument<1>, T: Value, Fold: Reducer<T>>(
    site: Trusted,
    space: &Space,
    policy: P,
    arguments: A,
    reducer: Fold,
    target: Target<'_>,
    bodies: &[Body],
    (body, consume): (
        impl Fn(P::Index, A::Item) -> T + Sync,
        impl Fn(P::Index, A::Item, Prefix<Fold::Output>) + Sync,
    ),
) -> Result<()> {
    const {
        assert!(
            size_of::<Fold::Output>() <= MOST_SCANNED_BYTES
                || combined_bytes::<T, Fold>().is_some(),
            "a scan's values have at most 128 bytes"
        )
    };
    refuse_captures(&body);
    refuse_captures(&consume);
    const { assert!(P::TEAM_THREADS.is_none(), "a scan cannot run over teams") };
    let place = target.view().map(|view| view.data);
    let program = Program {
        pattern: Pattern::Scan,
        bodies,
        reduction: reduction(&reducer, target),
        stages: &[],
    };
    launch(site, space, Bounds::of(policy), arguments, &program, move |plan, arguments| {
        let total = host::scan(
            plan,
            arguments,
            reducer,
            #[inline(always)]
            |index, item| body(LaunchIndex::at(index), item),
            #[inline(always)]
            |index, item, prefix| consume(LaunchIndex::at(index), item, prefix),
        )?;
        deliver(total, place);
        Ok(())
    })
    .map(drop)
}

/// Runs or records native code, which gets the threads of a host space and the views of `arguments`.
pub(crate) fn on_threads<A: Argument<1>>(
    site: &'static Site,
    space: &Space,
    arguments: A,
    work: impl Fn(&Host, &[Raw<'_>]) + Send + Sync + 'static,
) -> Result<()> {
    assert!(!space.is_gpu(), "native code has no form for a GPU");
    let program = Program { pattern: Pattern::For, bodies: &[], reduction: None, stages: &[] };
    launch(Trusted(site), space, Bounds::of(0..1), arguments, &program, move |plan, _| {
        plan.run_natively(&work)
    })
    .map(drop)
}

/// Shares out native code for each number below `count`. The space is the host's, and does not record.
pub(crate) fn for_each_natively(
    site: &'static Site,
    space: &Space,
    count: usize,
    work: impl Fn(usize) + Sync,
) -> Result<()> {
    let Executor::Host(threads) = space.executor() else {
        unreachable!("a GPU runs no native code")
    };
    let _region = Region::start(Activity::Kernel, || site.name());
    let launch = Launch::new(site, space, Bounds::of(0..count), &[])?;
    let plan = host::Plan::new(&launch, threads, false);
    host::for_each::<1, std::ops::Range<usize>, ()>(&plan, &(), |[number], ()| work(number))
}

/// Stores the result of a launch that ran on the host.
fn deliver<T: Element>(result: T, place: Option<*mut u8>) {
    if let Some(place) = place {
        // SAFETY: the view is one `T`, borrowed uniquely, and was checked to be in host memory.
        unsafe { place.cast::<T>().write(result) };
    }
}
