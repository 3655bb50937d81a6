use super::context::Context;
use super::draft::Draft;
use super::ran::Ran;
use super::remedy::Remedy;
use super::rewrite::Rewrite;
use crate::execution::{BadLaunch, Extent, Fault};

pub fn check(context: &Context, ran: Ran, drafts: &mut Vec<Draft>) {
    let mut guarded = Vec::new();
    for fault in &ran.facts.faults {
        let Fault::Launch { site, problem } = *fault else { continue };
        let (message, label, help) = match problem {
            BadLaunch::PastLimit { extent, .. } if !is_limited(context, extent) => continue,
            // One guard often stands before many launches.
            BadLaunch::PastLimit { extent, is_constant: false, .. } if guarded.contains(&extent) => continue,
            BadLaunch::PastLimit { extent, size, limit, is_constant } => {
                guarded.extend((!is_constant).then_some(extent));
                let (what, help) = match extent {
                    Extent::Threads => ("threads in a block", "use a smaller block, and more blocks"),
                    Extent::BlockDepth => ("threads along a block's `z`", "put the long side along `x`"),
                    Extent::GridHeight => ("blocks along the grid's `y`", "put the long side along `x`"),
                    Extent::GridDepth => ("blocks along the grid's `z`", "put the long side along `x`"),
                    Extent::SharedBytes => {
                        ("bytes of shared memory", "raise the kernel's limit with `cudaFuncSetAttribute`")
                    }
                };
                let verb = if is_constant { "this launch asks for" } else { "the guard on this launch allows" };
                (
                    format!("{verb} {size} {what}, and the limit is {limit}"),
                    "CUDA refuses this, and the kernel does not run",
                    help,
                )
            }
            BadLaunch::Empty => {
                ("this launch has a size of zero".into(), "CUDA refuses this", "give each dimension at least 1")
            }
            BadLaunch::Swapped => (
                "the grid and the block of this launch are swapped".into(),
                "the number of blocks stands where the block's size belongs",
                "put the grid first",
            ),
            BadLaunch::GridOfThreads => (
                "the grid of this launch is a number of threads".into(),
                "this launches a whole block for each thread that was meant",
                "divide it by the size of the block",
            ),
            // A kernel that does not test its index expects whole blocks, which its callers may see to.
            BadLaunch::RoundedDown { kernel, position } if !context.scope.kernel_stays_below(kernel, position) => {
                continue;
            }
            BadLaunch::RoundedDown { .. } => (
                "the grid of this launch is rounded down".into(),
                "the last elements get no block, and a short input gets none at all",
                "round it up, as in `(count + block - 1) / block`",
            ),
        };
        let draft = Draft::of_site(site, message).label(site.span, label).help(help);
        drafts.push(if problem == BadLaunch::Swapped {
            draft.remedy(Remedy::Rewrite(Rewrite::SwapGridAndBlock(site)))
        } else {
            draft
        });
    }
}

/// AMD's devices limit only the threads of a block, and an attribute raises the limit on shared memory.
fn is_limited(context: &Context, extent: Extent) -> bool {
    match extent {
        Extent::Threads => true,
        _ if context.launch_family.name == "hip" => false,
        Extent::SharedBytes => !context.scope.file.is_header() && !context.scope.any_text("SetAttribute"),
        _ => true,
    }
}
