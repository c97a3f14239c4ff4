package io.coldgate.execution.write;

import io.coldgate.core.filter.Filter;
import io.coldgate.core.table.LiveTable;
import io.coldgate.execution.catalog.CatalogSnapshot;
import io.coldgate.execution.read.ReadContext;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.SessionState;
import io.coldgate.plan.write.WriteStatement;
import io.coldgate.sql.error.SqlError;
import io.coldgate.sql.text.Edits;
import io.coldgate.sql.text.Statement;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the keys that a plain INSERT gives its rows, without asking the server. */
public final class PlainInsertKeys {
    private static final class ServerNeeded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        ServerNeeded() {
            super(null, null, false, false);
        }
    }

    /** Stands in for the session, so that whatever would ask it gives up. */
    private static final Backend NO_SERVER = (Backend) Proxy.newProxyInstance(
            Backend.class.getClassLoader(), new Class<?>[] {Backend.class}, (proxy, method, arguments) -> {
                if (method.isDefault()) {
                    return InvocationHandler.invokeDefault(proxy, method, arguments);
                }
                throw new ServerNeeded();
            });

    private PlainInsertKeys() {}

    /**
     * For each unique key that could be repeated, a filter that keeps at least the rows that hold one of its new values.
     * Null if that is not known.
     */
    public static @Nullable List<Filter> of(
            ReadContext readContext,
            CatalogSnapshot catalog,
            LiveTable table,
            Statement sql,
            SessionState state,
            @Nullable List<Parameter> parameters,
            boolean forcedId) {
        try {
            WriteStatement write = WriteStatement.of(sql);
            if (write.kind() != WriteStatement.Kind.INSERT
                    || write.query() != null
                    || !write.assignments().isEmpty()) {
                return null;
            }
            StatementContext context = new StatementContext(NO_SERVER, state, parameters, false);
            StatementTransaction transaction = new StatementTransaction(context);
            LockingProbes probes = new LockingProbes(
                    context, catalog, write, new PhantomCheck(readContext, context, catalog, transaction, write));
            AssignedValues assigned = new AssignedValues(context, probes, sql, new Edits(sql), transaction);
            UniqueKeys keys = new UniqueKeys(readContext.shard(), context.state(), catalog, write, assigned, forcedId);
            List<Filter> filters = new ArrayList<>();
            for (KeyValues key : new InsertKeyValues(context, catalog, write, probes, assigned, keys).inserted(table)) {
                if (!key.matcher().isEmpty()) {
                    filters.add(key.matcher().filter());
                }
            }
            return filters;
        } catch (ServerNeeded | SqlError e) {
            return null;
        }
    }
}
