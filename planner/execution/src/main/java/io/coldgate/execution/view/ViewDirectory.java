package io.coldgate.execution.view;

import io.coldgate.archive.shard.Shard;
import io.coldgate.jobs.compare.Difference;
import io.coldgate.plan.view.ViewSettings;
import java.util.List;
import java.util.function.Consumer;

/** The gateway's views, as SQL's functions and status tables see them. */
public interface ViewDirectory {
    List<ViewSettings> views();

    /** As the shard's server has it saved now. */
    ViewStatus status(Shard shard, ViewSettings view);

    /** Reports the rows in which the view's table and its query differ. {@code stillWanted} throws to stop. */
    void compare(String shard, ViewSettings view, Runnable stillWanted, Consumer<Difference> report);
}
