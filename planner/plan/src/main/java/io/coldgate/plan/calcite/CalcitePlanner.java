package io.coldgate.plan.calcite;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.core.table.Column;
import io.coldgate.core.table.TableLayout;
import io.coldgate.core.value.ColumnType;
import io.coldgate.plan.model.TablePlan;
import java.util.List;
import java.util.Optional;
import org.apache.calcite.config.CalciteConnectionConfig;
import org.apache.calcite.jdbc.CalciteSchema;
import org.apache.calcite.jdbc.JavaTypeFactoryImpl;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.prepare.CalciteCatalogReader;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.SqlBasicFunction;
import org.apache.calcite.sql.SqlFunction;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.type.OperandTypes;
import org.apache.calcite.sql.type.ReturnTypes;
import org.apache.calcite.sql.type.SqlTypeName;
import org.apache.calcite.sql.type.SqlTypeTransforms;
import org.apache.calcite.sql.util.SqlOperatorTables;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.sql2rel.SqlToRelConverter;
import org.apache.calcite.sql2rel.StandardConvertletTable;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Has Calcite turn a {@link QueryShape} into relational algebra, once for each shape.
 *
 * <p>Calcite is told that every column and constant has the same nullable type, and not to simplify. Its casts and
 * arithmetic are not MySQL's, so it must supply the structure and nothing else.
 */
public final class CalcitePlanner {
    static final SqlFunction CONSTANT = SqlBasicFunction.create(
            "K",
            ReturnTypes.explicit(SqlTypeName.DOUBLE).andThen(SqlTypeTransforms.FORCE_NULLABLE),
            OperandTypes.NUMERIC);

    private static final Logger LOG = LoggerFactory.getLogger(CalcitePlanner.class);

    private record Key(List<Column> columns, String shape) {}

    private final Cache<Key, Optional<TablePlan>> plans = Caffeine.newBuilder()
            .maximumWeight(16 << 20)
            .<Key, Optional<TablePlan>>weigher(
                    (key, plan) -> 500 + 8 * key.shape().length())
            .build();

    /** Null if the statement does anything that is not on the list of what the gateway can finish. */
    public @Nullable TablePlan plan(TableLayout layout, QueryShape shape) {
        return plans.get(new Key(layout.columns(), shape.text()), CalcitePlanner::convert)
                .orElse(null);
    }

    /** Loads Calcite, which takes a second or two, so that the first client does not wait for it. */
    public void warmUp() {
        Column column = new Column(1, 0, "c", ColumnType.of("int"), true, false);
        Key key =
                new Key(List.of(column), "SELECT c1, COUNT(*) FROM t WHERE c1 IN (K(0), K(1)) GROUP BY c1 ORDER BY c1");
        plans.put(key, convert(key));
    }

    private static Optional<TablePlan> convert(Key key) {
        CalciteSchema schema = CalciteSchema.createRootSchema(false);
        schema.add("T", new Table(key.columns()));
        RelDataTypeFactory types = new JavaTypeFactoryImpl();
        CalciteCatalogReader catalog =
                new CalciteCatalogReader(schema, List.of(), types, CalciteConnectionConfig.DEFAULT);
        SqlValidator validator = SqlValidatorUtil.newValidator(
                SqlOperatorTables.chain(SqlOperatorTables.of(CONSTANT), SqlStdOperatorTable.instance()),
                catalog,
                types,
                SqlValidator.Config.DEFAULT.withTypeCoercionEnabled(false).withIdentifierExpansion(true));
        SqlToRelConverter converter = new SqlToRelConverter(
                null,
                validator,
                catalog,
                RelOptCluster.create(new HepPlanner(HepProgram.builder().build()), new RexBuilder(types)),
                StandardConvertletTable.INSTANCE,
                SqlToRelConverter.config()
                        .withInSubQueryThreshold(Integer.MAX_VALUE)
                        .addRelBuilderConfigTransform(builder -> builder.withSimplify(false)));
        try {
            return new PlanReader(key.columns())
                    .read(converter.convertQuery(SqlParser.create(key.shape()).parseQuery(), true, true));
        } catch (SqlParseException | RuntimeException | AssertionError | StackOverflowError e) {
            // The stage path does not need a plan.
            LOG.debug("no plan for {}", key.shape(), e);
            return Optional.empty();
        }
    }

    private static final class Table extends AbstractTable {
        private final List<Column> columns;

        Table(List<Column> columns) {
            this.columns = columns;
        }

        @Override
        public RelDataType getRowType(RelDataTypeFactory types) {
            RelDataTypeFactory.Builder row = types.builder();
            columns.forEach(
                    column -> row.add("C" + column.id(), SqlTypeName.DOUBLE).nullable(true));
            return row.build();
        }
    }
}
