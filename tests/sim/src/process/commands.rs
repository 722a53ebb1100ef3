//! The actions of a copy of `run` on its host. A command takes time and may fail, and the copy may die between two.

use zk_autopilot::layers::engine::{Outcome, STEP_FAILED};
use zk_autopilot::layers::model::{Action, OwnStop};

use crate::Id;
use crate::hosts::config_of;
use crate::world::{Shared, World, pass};

pub async fn execute(shared: &Shared, me: usize, id: Id, action: &Action) -> Outcome {
    let local = {
        let world = &mut *shared.get();
        let local = world.local_member(id);
        let needs_it_stopped = !matches!(action, Action::Restart(_) | Action::Stop(..));
        if !action.instance().is_some_and(|it| local.is(it)) || (needs_it_stopped && local.process.is_some()) {
            return Outcome::Stale;
        }
        world.tell(format_args!("autopilot {me} sets out to {action:?}"));
        world.check_action(me, id, action);
        local
    };
    let stop = async |approval| {
        shared.get().hosts[id].own_stop = Some(OwnStop::new(&local, approval));
        command(shared, me, |world| world.zk.kill(id)).await
    };
    let start = async || {
        command(shared, me, |world| world.zk.restart(id)).await?;
        shared.get().hosts[id].own_stop = None;
        Some(())
    };
    let done = async {
        match action {
            Action::Restart(_) => {
                stop(None).await?;
                start().await?;
            }
            Action::Stop(_, approval) => stop(approval.clone()).await?,
            Action::Start(_) => start().await?,
            Action::RewriteConfig(_, lines) => shared.get().zk.server(id).config = config_of(lines),
            _ => {
                let world = &mut *shared.get();
                world.zk.wipe(id);
                world.hosts[id].own_stop.iter_mut().for_each(|stop| stop.emptied = true);
            }
        }
        Some(())
    };
    done.await.map_or_else(|| Outcome::Failed(STEP_FAILED.because("The command failed.")), |()| Outcome::Applied)
}

async fn command(shared: &Shared, me: usize, effect: impl FnOnce(&mut World)) -> Option<()> {
    let (fails, takes) = {
        let world = &mut *shared.get();
        let fails = world.chance(2 * world.mishaps);
        if !fails {
            effect(world);
        }
        world.waylay(me);
        (fails, world.between(5..=1500))
    };
    pass(takes).await;
    (!fails).then_some(())
}
