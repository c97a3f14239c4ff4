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
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The keys that a plain INSERT gives its rows, where they can be told without asking the server. */
public final class InsertedKeys {
    private static final class ServerNeeded extends RuntimeException {
        private static final long serialVersionUID = 1L;

        ServerNeeded() {
            super(null, null, false, false);
        }
    }

    /** Stands in for the session, so that whatever would ask it gives up. */
    private static final Backend NO_SERVER = (Backend) java.lang.reflect.Proxy.newProxyInstance(
            Backend.class.getClassLoader(), new Class<?>[] {Backend.class}, (proxy, method, arguments) -> {
                if (method.isDefault()) {
                    return java.lang.reflect.InvocationHandler.invokeDefault(proxy, method, arguments);
                }
                throw new ServerNeeded();
            });

    private InsertedKeys() {}

    /**
     * For each unique key that could be repeated, a filter that keeps at least the rows that hold one of its new values.
     * Null if that is not known.
     */
    public static @Nullable List<Filter> of(
            ReadContext reading,
            CatalogSnapshot knowledge,
            LiveTable table,
            Statement sql,
            SessionState state,
            @Nullable List<Parameter> parameters,
            boolean forcedId) {
        try {
            WriteStatement outline = WriteStatement.of(sql);
            if (outline.kind() != WriteStatement.Kind.INSERT
                    || outline.rows().isEmpty()
                    || !outline.assignments().isEmpty()) {
                return null;
            }
            StatementContext execution = new StatementContext(NO_SERVER, state, parameters, false);
            StatementTransaction enclosure = new StatementTransaction(execution);
            LockingProbes probes = new LockingProbes(
                    execution, knowledge, outline, new PhantomCheck(reading, execution, knowledge, enclosure, outline));
            AssignedValues written = new AssignedValues(execution, probes, sql, new Edits(sql), enclosure);
            List<Filter> filters = new ArrayList<>();
            for (UniqueKeyValues.Key key : new UniqueKeyValues(
                            reading, execution, knowledge, outline, probes, written, forcedId)
                    .inserted(table)) {

                if (!key.match().isEmpty()) {
                    filters.add(key.match().filter());
                }
            }
            return filters;
        } catch (ServerNeeded | SqlError e) {
            return null;
        }
    }
}
