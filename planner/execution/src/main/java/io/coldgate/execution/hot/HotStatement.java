package io.coldgate.execution.hot;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.core.value.TypeFamily;
import io.coldgate.execution.statement.ClientRequest;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.Parameter;
import io.coldgate.plan.session.SessionState;
import io.coldgate.sql.lexer.RawSql;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.scan.LiteralPositions;
import io.coldgate.sql.scan.ParameterizedText;
import io.coldgate.sql.scan.StatementSummary;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Literal;
import io.coldgate.sql.tree.Expression.Placeholder;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** One run of a statement, as far as its template needs it. Its values are read where its summary has found them. */
public final class HotStatement {
    private static final int MAX_SHAPE_CHARS = 8 << 10;
    private static final int LONG_DIGITS = 18;

    /** Every character set that a client can use reads these alike, and no sql_mode changes them. */
    private static final Pattern SIMPLE = Pattern.compile("[A-Za-z0-9:. -]*[A-Za-z0-9]");

    private final ClientRequest request;
    private final LiteralPositions literals;
    private final SessionState state;
    private final boolean stateKnown;
    private @Nullable List<Parameter> parameters;
    private @Nullable AssumedTime time;
    private boolean usesClock;

    /** @param stateKnown false if the state is only a guess, so that nothing may rest on its character sets or sql_mode */
    public HotStatement(ClientRequest request, StatementSummary summary, SessionState state, boolean stateKnown) {
        this.request = request;
        this.literals = summary.literals();
        this.state = state;
        this.stateKnown = stateKnown;
    }

    /** Null if the statement is too long for a template. */
    HotTemplateCache.@Nullable Key key() {
        String shape = literals.shapeOf(request.sql(), MAX_SHAPE_CHARS);
        return shape == null
                ? null
                : new HotTemplateCache.Key(
                        shape, state.schema(), state.dialect().backslashEscapes(), stateKnown ? state.dialect() : null);
    }

    RawSql sql() {
        return request.sql();
    }

    public SessionState state() {
        return state;
    }

    public boolean isStateKnown() {
        return stateKnown;
    }

    /** Whether a value so far has depended on the session's time. */
    public boolean usesClock() {
        return usesClock;
    }

    /** Null while values that depend on the session's time count as unknown. */
    public @Nullable AssumedTime time() {
        return time;
    }

    public void assume(@Nullable AssumedTime assumed) {
        time = assumed;
    }

    ParameterizedText parse() {
        return new ParameterizedText(request.sql(), state.dialect());
    }

    /** Whether it has these literals, by their numbers. */
    boolean has(Map<Integer, String> fixed) {
        for (Map.Entry<Integer, String> literal : fixed.entrySet()) {
            int start = literals.start(literal.getKey());
            if (literals.end(literal.getKey()) - start != literal.getValue().length()
                    || !request.sql().chars().startsWith(literal.getValue(), start)) {
                return false;
            }
        }
        return true;
    }

    Constant earliestNow() {
        usesClock = true;
        return time == null ? Constant.Special.OPAQUE : time.earliest();
    }

    long writtenInteger(int literal) {
        String text = request.sql().chars();
        int end = literals.end(literal);
        if (end - literals.start(literal) > LONG_DIGITS) {
            return Operand.NOT_PLAIN;
        }
        long value = 0;
        for (int i = literals.start(literal); i < end; i++) {
            int digit = text.charAt(i) - '0';
            if (digit < 0 || digit > 9) {
                return Operand.NOT_PLAIN;
            }
            value = 10 * value + digit;
        }
        return value;
    }

    /** Parses just the value's own text. */
    Constant written(ParameterizedText.Place place, Operand.Strings strings) {
        RawSql text = request.sql()
                .substring(literals.start(place.first()) - place.prefixChars(), literals.end(place.last()));
        Expression expression = isBareString(text.chars())
                ? new Literal(new Span(0, 1), Literal.Kind.STRING, text.chars().substring(1, text.length() - 1), null)
                : (Expression) Statement.ofExpression(text, state.dialect()).root();
        // A binary key is seldom valid text.
        if (strings == Operand.Strings.AS_BYTES
                && place.first() == place.last()
                && expression instanceof Literal literal
                && literal.kind() == Literal.Kind.STRING
                && ("binary".equals(literal.charset()) || (literal.isPlainString() && keepsBytes()))) {
            return new Constant.Bytes(literal.value().getBytes(ISO_8859_1));
        }
        return valueOf(expression, List.of(), strings);
    }

    /** Whether it is a string in single quotes with nothing to unescape. */
    private static boolean isBareString(String text) {
        return text.charAt(0) == '\'' && text.indexOf('\'', 1) == text.length() - 1 && text.indexOf('\\') < 0;
    }

    /** Whether the server takes a client's string without converting it. */
    private boolean keepsBytes() {
        return stateKnown && state.dialect().charset().equals(state.connectionCharset());
    }

    long boundInteger(int index) {
        Parameter parameter = index < parameters().size() ? parameters().get(index) : null;
        byte[] bytes = parameter == null ? null : parameter.value();
        if (parameter == null
                || bytes == null
                || FieldType.family(parameter.type()) != TypeFamily.INTEGER
                || bytes.length == 0
                || bytes[bytes.length - 1] < 0) {
            return Operand.NOT_PLAIN;
        }
        long value = 0;
        for (int i = bytes.length - 1; i >= 0; i--) {
            value = value << 8 | (bytes[i] & 0xFF);
        }
        return bytes.length > Long.BYTES ? Operand.NOT_PLAIN : value;
    }

    Constant bound(Placeholder placeholder, Operand.Strings strings) {
        Parameter parameter =
                placeholder.index() < parameters().size() ? parameters().get(placeholder.index()) : null;
        if (strings == Operand.Strings.AS_BYTES
                && parameter != null
                && parameter.value() != null
                && FieldType.family(parameter.type()) == TypeFamily.TEXT
                && keepsBytes()) {
            return new Constant.Bytes(parameter.value());
        }
        return valueOf(placeholder, parameters(), strings);
    }

    private List<Parameter> parameters() {
        if (parameters == null) {
            parameters = request.parameters() == null
                    ? List.of()
                    : request.parameters().get();
        }
        return parameters;
    }

    private Constant valueOf(Expression expression, List<Parameter> bound, Operand.Strings strings) {
        Constant value = ConstantEvaluator.literal(new OfflineSession(state, bound), state.dialect(), expression);
        return value != null && (stateKnown || isAlikeInAnySession(value, strings)) ? value : Constant.Special.OPAQUE;
    }

    private static boolean isAlikeInAnySession(Constant value, Operand.Strings strings) {
        return value instanceof Constant.Text text
                ? strings == Operand.Strings.IN_ANY_SESSION
                        && SIMPLE.matcher(text.value()).matches()
                : value instanceof Constant.Exact
                        || value instanceof Constant.Moment
                        || (value instanceof Constant.Bytes && strings == Operand.Strings.AS_BYTES)
                        || value == Constant.Special.NULL;
    }
}
