package io.coldgate.execution.stage;

import static java.util.Objects.requireNonNull;

import io.coldgate.core.value.Values;
import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.ResultColumn;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Buffers the start of a result, so that the statement can still be retried. The end is sent only by {@link #release}.
 */
final class BufferedResult implements ResultSink {
    private static final int HELD_BYTES = 256 << 10;

    private final ResultSink client;
    private final List<byte[][]> rows = new ArrayList<>();
    private List<ResultColumn> columns = List.of();
    private @Nullable Completion completion;
    private long bytes;

    BufferedResult(ResultSink client) {
        this.client = client;
    }

    boolean anySent() {
        return bytes > HELD_BYTES;
    }

    @Override
    public void columns(List<ResultColumn> described) {
        columns = described;
    }

    @Override
    public void row(byte[] @Nullable [] cells) {
        if (anySent()) {
            client.row(cells);
            return;
        }
        rows.add(cells);
        bytes += Values.heapBytes(cells);
        if (anySent()) {
            sendHeld();
        }
    }

    @Override
    public void end(Completion ended) {
        completion = ended;
    }

    void release() {
        if (!anySent()) {
            sendHeld();
        }
        client.end(requireNonNull(completion));
    }

    private void sendHeld() {
        if (!columns.isEmpty()) {
            client.columns(columns);
        }
        rows.forEach(client::row);
        rows.clear();
    }
}
