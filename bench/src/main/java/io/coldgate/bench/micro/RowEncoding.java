package io.coldgate.bench.micro;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.table.Column;
import io.coldgate.execution.merge.CellEncoder;
import io.coldgate.execution.session.Backend;
import io.coldgate.execution.session.StatementContext;
import io.coldgate.gateway.protocol.ResultPackets;
import io.coldgate.plan.model.TablePlan;
import io.coldgate.plan.session.FieldType;
import io.coldgate.plan.session.ResultColumn;
import io.coldgate.plan.session.SessionState;
import java.lang.reflect.Proxy;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Setup;

/** An archived row's values to the packet that a client receives. */
public class RowEncoding extends Micro {
    private static final List<Integer> FIELD_TYPES = List.of(
            FieldType.LONGLONG,
            FieldType.VAR_STRING,
            FieldType.VAR_STRING,
            FieldType.NEWDECIMAL,
            FieldType.DATETIME,
            FieldType.VAR_STRING);

    @Param({"false", "true"})
    public boolean binary;

    private final Object[] row = SampleHistory.row(77);
    private final List<ResultColumn> described = new ArrayList<>();
    private final List<CellEncoder> encoders = new ArrayList<>();

    @Setup
    public void describe() {
        Backend unused = (Backend) Proxy.newProxyInstance(
                Backend.class.getClassLoader(), new Class<?>[] {Backend.class}, (proxy, method, arguments) -> {
                    if (method.isDefault()) {
                        return java.lang.reflect.InvocationHandler.invokeDefault(proxy, method, arguments);
                    }
                    throw new UnsupportedOperationException(method.getName());
                });
        SessionState state = new SessionState(
                SampleHistory.DIALECT,
                "app",
                "utf8mb4",
                "utf8mb4",
                Set.of(),
                ZoneOffset.UTC,
                -1,
                "REPEATABLE-READ",
                1 << 24,
                0,
                true,
                false,
                false,
                null);
        StatementContext execution = new StatementContext(unused, state, binary ? List.of() : null, false);
        for (Column column : SampleHistory.LAYOUT.columns()) {
            ResultColumn description = new ResultColumn(
                    List.of(),
                    ResultColumn.BINARY_CHARSET,
                    0,
                    FIELD_TYPES.get(column.position()),
                    0,
                    column.type().scale());
            described.add(description);
            encoders.add(requireNonNull(CellEncoder.of(TablePlan.Term.of(column), description, execution)));
        }
    }

    @Benchmark
    public byte[] encode() {
        byte[][] cells = new byte[row.length][];
        for (int i = 0; i < row.length; i++) {
            cells[i] = encoders.get(i).encode(row[i]);
        }
        return ResultPackets.row(cells, described, binary);
    }
}
