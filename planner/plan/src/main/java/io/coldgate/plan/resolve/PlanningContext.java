package io.coldgate.plan.resolve;

import io.coldgate.plan.calcite.CalcitePlanner;
import io.coldgate.plan.catalog.CatalogLookup;
import io.coldgate.plan.catalog.DataDictionary;
import io.coldgate.plan.model.Optimisation;
import io.coldgate.plan.session.SessionProbe;
import java.util.Set;

/** Everything outside a statement's text that its plan depends on. */
public record PlanningContext(
        SessionProbe session,
        CatalogLookup catalog,
        DataDictionary dictionary,
        CalcitePlanner planner,
        Set<Optimisation> optimisations) {}
