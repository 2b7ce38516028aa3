//! The range of a launch that is run by teams.

use super::{Group, Team};
use crate::{
    kernel::KernelType,
    parallel::{LaunchIndex, LibraryPolicy, Policy},
};

const MOST_THREADS: usize = 1024;

/// The policy of [`teams`]. `THREADS` is zero where the launch picks the size.
pub struct Teams<League, const THREADS: usize = 0>(League);

/// Gives each index of `league` to a team. The kernel gets `(team, index)`.
pub fn teams<const R: usize, League: Policy<R>>(league: League) -> Teams<League> {
    const { assert!(League::TEAM_THREADS.is_none(), "a league cannot be of teams itself") };
    Teams(league)
}

impl<League> Teams<League> {
    /// Fixes the number of threads in each team.
    pub fn of<const THREADS: usize>(self) -> Teams<League, THREADS> {
        const { assert!(THREADS >= 1 && THREADS <= MOST_THREADS, "a team has 1 to 1024 threads") };
        Teams(self.0)
    }
}

impl<League, const THREADS: usize> LibraryPolicy for Teams<League, THREADS> {}

impl<const R: usize, League: Policy<R>, const THREADS: usize> Policy<R> for Teams<League, THREADS> {
    type Index = (Team<THREADS>, League::Index);

    const TEAM_THREADS: Option<usize> = Some(THREADS);

    fn axes(self) -> [(usize, usize); R] {
        self.0.axes()
    }
}

/// The policy of [`gpu_teams`].
pub struct GpuTeams<const THREADS: usize, const RESIDENT: usize, const ON_HOST: bool>(usize);

/// Teams for a kernel of the library that is tuned for a GPU. It gets few enough registers for
/// `RESIDENT` teams to share a multiprocessor, and may start early. The CPU gets one plain copy of it.
pub fn gpu_teams<const THREADS: usize, const RESIDENT: usize>(
    count: usize,
) -> GpuTeams<THREADS, RESIDENT, true> {
    GpuTeams(count)
}

/// The same, for a kernel that the CPU never runs. rustc then has no code to generate for it.
pub fn gpu_only_teams<const THREADS: usize, const RESIDENT: usize>(
    count: usize,
) -> GpuTeams<THREADS, RESIDENT, false> {
    GpuTeams(count)
}

impl<const THREADS: usize, const RESIDENT: usize, const ON_HOST: bool> LibraryPolicy
    for GpuTeams<THREADS, RESIDENT, ON_HOST>
{
}

impl<const THREADS: usize, const RESIDENT: usize, const ON_HOST: bool> Policy<1>
    for GpuTeams<THREADS, RESIDENT, ON_HOST>
{
    type Index = (Team<THREADS>, usize);

    const TEAM_THREADS: Option<usize> = Some(THREADS);
    const RESIDENT_TEAMS: usize = RESIDENT;
    const HAS_HOST_FORM: bool = ON_HOST;

    fn axes(self) -> [(usize, usize); 1] {
        [(0, self.0)]
    }
}

impl<const R: usize, Index: LaunchIndex<R> + KernelType, const THREADS: usize> LaunchIndex<R>
    for (Team<THREADS>, Index)
{
    #[inline(always)]
    fn at(axes: [usize; R]) -> Self {
        (Group::new(), Index::at(axes))
    }
}
