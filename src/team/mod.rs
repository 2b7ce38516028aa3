//! Teams: a second and third level of parallelism within a launch.
//!
//! A team's kernel is sequential code that shares loops out through a [`Group`]. The host runs just
//! that, with plain loops. `kernels/team.hpp` tells how a block of a GPU does the same.

mod group;
mod league;
mod level;
mod twins;

pub use group::{Group, Team, Warp, Warps, advance, fold_line};
pub use league::{Teams, gpu_only_teams, gpu_teams, teams};
pub use level::{Level, OfLanes, OfThreads, OfWarps, ThreadLevel};
pub use twins::{Folding, GroupMethods, TeamMethods};
