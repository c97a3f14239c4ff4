package io.coldgate.plan.calcite;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import io.coldgate.core.table.Column;
import io.coldgate.core.value.TypeFamily;
import io.coldgate.plan.model.TablePlan;
import java.util.List;
import java.util.stream.Stream;
import org.apache.calcite.config.CalciteConnectionConfig;
import org.apache.calcite.jdbc.CalciteSchema;
import org.apache.calcite.jdbc.JavaTypeFactoryImpl;
import org.apache.calcite.plan.RelOptCluster;
import org.apache.calcite.plan.hep.HepPlanner;
import org.apache.calcite.plan.hep.HepProgram;
import org.apache.calcite.prepare.CalciteCatalogReader;
import org.apache.calcite.rel.RelRoot;
import org.apache.calcite.rel.type.RelDataType;
import org.apache.calcite.rel.type.RelDataTypeFactory;
import org.apache.calcite.rex.RexBuilder;
import org.apache.calcite.schema.impl.AbstractTable;
import org.apache.calcite.sql.fun.SqlStdOperatorTable;
import org.apache.calcite.sql.parser.SqlParseException;
import org.apache.calcite.sql.parser.SqlParser;
import org.apache.calcite.sql.util.SqlOperatorTables;
import org.apache.calcite.sql.validate.SqlValidator;
import org.apache.calcite.sql.validate.SqlValidatorUtil;
import org.apache.calcite.sql2rel.SqlToRelConverter;
import org.apache.calcite.sql2rel.StandardConvertletTable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Has Calcite parse and plan a {@link QueryShape}, and keeps the plan for every later query of that shape. */
public final class CalcitePlanner {
    /** A table of which nothing is known, to stand for rows that are not from a table. */
    static final String UNKNOWN_ROWS = "UNKNOWN_ROWS";

    private static final String WARM_UP = """
            SELECT T0.C0, COUNT(*) FROM T0 LEFT JOIN T1 ON T0.C0 = T1.C0 WHERE "STRICT_RESTRICTION:BOOLEAN:WHERE"(0, T1.C0)
            GROUP BY T0.C0 ORDER BY 1 FETCH NEXT ? ROWS ONLY""";
    private static final Logger LOG = LoggerFactory.getLogger(CalcitePlanner.class);

    private final Cache<QueryShape, ShapePlan> plans = Caffeine.newBuilder()
            .maximumWeight(16 << 20)
            .<QueryShape, ShapePlan>weigher((shape, plan) -> 500
                    + 2 * shape.sql().length()
                    + 32 * shape.tables().stream().mapToInt(List::size).sum())
            .build();

    ShapePlan plan(QueryShape shape) {
        return plans.get(shape, CalcitePlanner::planAfresh);
    }

    /** Loads Calcite, which takes a second or two, so that the first client does not wait for it. */
    public void warmUp() {
        List<QueryShape.Field> table = List.of(new QueryShape.Field(TypeFamily.INTEGER, null));
        plan(new QueryShape(WARM_UP, List.of(table, table)));
    }

    private static ShapePlan planAfresh(QueryShape shape) {
        try {
            RelRoot root = convert(shape);
            List<Column> columns = shape.tables().size() != 1
                    ? List.of()
                    : shape.tables().get(0).stream()
                            .flatMap(field -> Stream.ofNullable(field.archived()))
                            .toList();
            TablePlan tablePlan = columns.isEmpty()
                    ? null
                    : new PlanReader(columns).read(root).orElse(null);
            return new ShapePlan(FilterPlacement.scansOf(root.rel), tablePlan, null);
        } catch (SqlParseException | RuntimeException | AssertionError | StackOverflowError e) {
            // The stage path does not need a plan.
            LOG.debug("no plan for {}", shape.sql(), e);
            return ShapePlan.failed("Calcite cannot plan its shape");
        }
    }

    private static RelRoot convert(QueryShape shape) throws SqlParseException {
        CalciteSchema schema = CalciteSchema.createRootSchema(false);
        schema.add(UNKNOWN_ROWS, new ShapeTable(-1, List.of()));
        for (int i = 0; i < shape.tables().size(); i++) {
            schema.add("T" + i, new ShapeTable(i, shape.tables().get(i)));
        }
        RelDataTypeFactory types = new JavaTypeFactoryImpl(new MySqlTypes());
        CalciteCatalogReader catalog =
                new CalciteCatalogReader(schema, List.of(), types, CalciteConnectionConfig.DEFAULT);
        SqlValidator validator = SqlValidatorUtil.newValidator(
                SqlOperatorTables.chain(new MySqlOperators(), SqlStdOperatorTable.instance()),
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
                        .withExpand(false)
                        .addRelBuilderConfigTransform(builder -> builder.withSimplify(false)));
        return converter.convertQuery(SqlParser.create(shape.sql()).parseQuery(), true, true);
    }

    /** One of a shape's tables. */
    static final class ShapeTable extends AbstractTable {
        private final int number;
        private final List<QueryShape.Field> fields;

        ShapeTable(int number, List<QueryShape.Field> fields) {
            this.number = number;
            this.fields = fields.isEmpty() ? List.of(new QueryShape.Field(null, null)) : fields;
        }

        int number() {
            return number;
        }

        @Override
        public RelDataType getRowType(RelDataTypeFactory types) {
            RelDataTypeFactory.Builder row = types.builder();
            fields.forEach(field -> row.add("C" + row.getFieldCount(), MySqlTypes.of(field, types)));
            return row.build();
        }
    }
}
