package io.coldgate.execution.hot;

import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.plan.session.SessionState;
import org.jspecify.annotations.Nullable;

/** Keeps a prepared statement's template at hand, so that its executions need not look for it. */
public final class TemplateSlot {
    private @Nullable CatalogSnapshot catalog;
    private @Nullable SessionState state;
    private @Nullable HotTemplate template;

    /** Compares by identity, since a session keeps one state until it may have changed. */
    @SuppressWarnings("ReferenceEquality")
    @Nullable
    HotTemplate under(CatalogSnapshot catalogNow, SessionState stateNow) {
        return catalog == catalogNow && state == stateNow ? template : null;
    }

    void keep(HotTemplate found, CatalogSnapshot catalogNow, SessionState stateNow) {
        template = found;
        catalog = catalogNow;
        state = stateNow;
    }
}
