package io.coldgate.execution.page;

import static java.nio.charset.StandardCharsets.US_ASCII;

import io.coldgate.execution.session.Completion;
import io.coldgate.execution.session.ResultSink;
import io.coldgate.plan.session.ResultColumn;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Takes the result of a {@code SELECT COUNT(*)}. */
final class CountSink implements ResultSink {
    private final boolean binary;
    private @Nullable Long value;

    CountSink(boolean binary) {
        this.binary = binary;
    }

    /** Null if the query raised a warning, which the client would miss if its rows were only counted. */
    @Nullable
    Long value() {
        return value;
    }

    @Override
    public void columns(List<ResultColumn> columns) {}

    @Override
    public void row(byte[] @Nullable [] cells) {
        byte[] cell = Objects.requireNonNull(cells[0]);
        value = binary
                ? ByteBuffer.wrap(Arrays.copyOf(cell, Long.BYTES))
                        .order(ByteOrder.LITTLE_ENDIAN)
                        .getLong()
                : Long.parseLong(new String(cell, US_ASCII));
    }

    @Override
    public void end(Completion completion) {
        if (completion.warnings() > 0) {
            value = null;
        }
    }
}
