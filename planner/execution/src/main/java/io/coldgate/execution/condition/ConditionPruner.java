package io.coldgate.execution.condition;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.archive.shard.Shard;
import io.coldgate.core.filter.Filter;
import io.coldgate.core.mysql.DbConnection;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.Charsets;
import io.coldgate.jobs.JobContext;
import io.coldgate.plan.bind.VolatilityCheck;
import io.coldgate.plan.constant.Constant;
import io.coldgate.plan.constant.ConstantEvaluator;
import io.coldgate.plan.prune.ConditionTranslator;
import io.coldgate.plan.prune.FilterBinder;
import io.coldgate.sql.lexer.Dialect;
import io.coldgate.sql.lexer.Span;
import io.coldgate.sql.text.Statement;
import io.coldgate.sql.tree.Expression;
import io.coldgate.sql.tree.Expression.Variable;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Set;

/** Turns the condition of a restore or an erasure into a filter, as the gateway does with a client's WHERE. */
public final class ConditionPruner implements JobContext.Pruner {
    private static final int LITERAL_COERCIBILITY = 4;

    @Override
    public Filter filter(Shard shard, DbConnection db, TableLayout layout, String condition, ZoneOffset zone) {
        ConditionCheck.requireFits(shard, db, layout, condition);
        Dialect dialect = new Dialect(shard.server().version(), "utf8mb4", false, true);
        Statement sql = Statement.ofExpression(dialect.toRaw(condition), dialect);
        ConditionTranslator.Translation where = ConditionTranslator.translate(
                ((Expression) sql.root())
                        .conjuncts().stream()
                                .filter(conjunct -> !conjunct.has(Variable.class))
                                .toList(),
                name -> layout.column(name.name()),
                new VolatilityCheck(sql.root(), name -> false));
        List<Constant> constants = where.constants().stream()
                .map(constant -> evaluate(db, sql, constant.span()))
                .toList();
        return new FilterBinder(column -> shard.orders().of(column.type()), zone)
                .bind(where.filter(), constants)
                .filter();
    }

    static Constant evaluate(DbConnection db, Statement sql, Span span) {
        // A quotient has more digits than the server prints.
        if (sql.has(span, Set.of("/"))) {
            return Constant.Special.OPAQUE;
        }
        String value = "(" + sql.dialect().fromRaw(sql.text(span)) + ")";
        return db.list(
                        "SELECT %1$s, CAST(%1$s AS BINARY), CHARSET(%1$s), COERCIBILITY(%1$s)".formatted(value),
                        ConditionPruner::read)
                .get(0);
    }

    private static Constant read(ResultSet row) throws SQLException {
        byte[] bytes = row.getBytes(2);
        if (bytes == null) {
            return Constant.Special.OPAQUE;
        }
        String charset = Charsets.canonical(row.getString(3));
        String type = row.getMetaData().getColumnTypeName(1);
        if (type.matches(".*INT.*|DECIMAL.*")) {
            return ConstantEvaluator.exact(new String(bytes, US_ASCII));
        }
        if (type.matches("DATE|DATETIME|TIMESTAMP")) {
            return ConstantEvaluator.moment(new String(bytes, US_ASCII));
        }
        if (!type.matches("(VAR)?(CHAR|BINARY)") || row.getInt(4) < LITERAL_COERCIBILITY) {
            return Constant.Special.OPAQUE;
        }
        if (charset.equals("binary")) {
            return new Constant.Bytes(bytes);
        }
        String text = Charsets.decode(bytes, charset);
        return text == null ? Constant.Special.OPAQUE : new Constant.Text(text, charset, null);
    }
}
