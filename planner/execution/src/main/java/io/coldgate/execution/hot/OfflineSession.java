package io.coldgate.execution.hot;

import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionProbe;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.RawSql;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A session whose server is never asked, so that nothing is learned which holds for that session alone. */
record OfflineSession(SessionState state, List<Parameter> parameters) implements SessionProbe {
    @Override
    public @Nullable Parameter parameter(int index) {
        return index < parameters.size() ? parameters.get(index) : null;
    }

    @Override
    public @Nullable List<ResultColumn> tryDescribe(RawSql sql) {
        return null;
    }

    @Override
    public List<ResultColumn> describe(RawSql sql) {
        throw new UnsupportedOperationException();
    }

    @Override
    public int evaluate(RawSql sql, BiConsumer<List<ResultColumn>, byte[][]> rows) {
        throw new UnsupportedOperationException();
    }

    @Override
    public void stopClock() {
        throw new UnsupportedOperationException();
    }
}
