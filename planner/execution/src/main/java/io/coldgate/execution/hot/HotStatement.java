package io.coldgate.execution.hot;

import static java.util.Objects.requireNonNull;

import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Placeholder;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One run of a statement, as far as its template needs it. It is not parsed, and a prepared one is not even lexed. */
public final class HotStatement {
    private final ClientRequest request;
    private final SessionState state;
    private final @Nullable ParameterizedText text;
    private final HotTemplateCache.Key key;
    private @Nullable List<Parameter> parameters;

    public HotStatement(ClientRequest request, SessionState state) {
        this.request = request;
        this.state = state;
        this.text = request.parameters() == null ? new ParameterizedText(request.sql(), state.dialect()) : null;
        this.key = new HotTemplateCache.Key(
                text == null ? request.sql().chars() : text.key(),
                text == null,
                state.schema(),
                state.dialect(),
                state.connectionCharset());
    }

    HotTemplateCache.Key key() {
        return key;
    }

    SessionState state() {
        return state;
    }

    /** Lexes a prepared statement anew. */
    ParameterizedText text() {
        return text != null ? text : new ParameterizedText(request.sql(), state.dialect());
    }

    /** A prepared statement's key includes its literals. */
    boolean has(Map<Span, String> literals) {
        return text == null || literals.isEmpty() || text.has(literals);
    }

    Constant valueAt(Span span) {
        return literal(text().statement().expressionAt(span));
    }

    Constant literal(Expression literal) {
        return valueOf(literal, List.of());
    }

    Constant value(Placeholder placeholder) {
        if (parameters == null) {
            parameters = requireNonNull(request.parameters()).get();
        }
        return valueOf(placeholder, parameters);
    }

    private Constant valueOf(Expression expression, List<Parameter> bound) {
        Constant value = ConstantEvaluator.literal(new OfflineSession(state, bound), state.dialect(), expression);
        return value == null ? Constant.Special.OPAQUE : value;
    }
}
