package io.coldgate.flink;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.coldgate.jobs.shuffle.SerializableStage;
import io.coldgate.jobs.shuffle.ShuffleStage;
import io.coldgate.jobs.shuffle.SortRecord;
import io.coldgate.jobs.snapshot.ExportException;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.apache.flink.api.common.accumulators.ListAccumulator;
import org.apache.flink.api.common.functions.AbstractRichFunction;
import org.apache.flink.api.common.functions.FlatMapFunction;
import org.apache.flink.api.common.functions.OpenContext;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.api.java.tuple.Tuple2;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.streaming.api.operators.AbstractUdfStreamOperator;
import org.apache.flink.streaming.api.operators.BoundedOneInput;
import org.apache.flink.streaming.api.operators.OneInputStreamOperator;
import org.apache.flink.streaming.runtime.streamrecord.StreamRecord;
import org.apache.flink.util.Collector;
import org.jspecify.annotations.Nullable;

/** One attempt at a task, which builds the stage again from its plan. */
@SuppressWarnings("NullAway.Init") // Flink opens a function before it uses it.
abstract class StageWorker extends AbstractRichFunction {
    static final String RESULTS = "results";

    /** A key and a value. */
    static final TypeInformation<Tuple2<String, byte[]>> RECORD =
            Types.TUPLE(Types.STRING, Types.PRIMITIVE_ARRAY(Types.BYTE));

    private static final long serialVersionUID = 1L;

    private final SerializableStage plan;
    private transient SerializableStage.@Nullable Opened opened;
    private transient ListAccumulator<String> results;

    StageWorker(SerializableStage plan) {
        this.plan = plan;
    }

    /**
     * Converts a key to a string that sorts as unsigned bytes do. Flink compares a string's characters as unsigned, but
     * an array's bytes as signed.
     */
    static String sortable(byte[] key) {
        return new String(key, ISO_8859_1);
    }

    /** JDBC looks for drivers once, and that may have been before Flink loaded this jar. */
    static void loadDriver() {
        java.util.ServiceLoader.load(java.sql.Driver.class, StageWorker.class.getClassLoader())
                .forEach(Objects::requireNonNull);
    }

    @Override
    public void open(OpenContext context) {
        results = new ListAccumulator<>();
        getRuntimeContext().addAccumulator(RESULTS, results);
    }

    /** Runs a step. Flink retries any failure except a fault in the export itself. */
    final void attempt(BiConsumer<ShuffleStage, Consumer<String>> step) {
        try {
            if (opened == null) {
                loadDriver();
                opened = plan.open();
            }
            ListAccumulator<String> found = results;
            step.accept(opened.stage(), found::add);
        } catch (ExportException e) {
            throw new SuppressRestartsException(e);
        }
    }

    @Override
    public void close() {
        if (opened != null) {
            opened.close();
        }
    }

    /** Reads inputs into records. */
    static final class Reading extends StageWorker implements FlatMapFunction<String, Tuple2<String, byte[]>> {
        private static final long serialVersionUID = 1L;

        Reading(SerializableStage plan) {
            super(plan);
        }

        @Override
        public void flatMap(String input, Collector<Tuple2<String, byte[]>> out) {
            attempt((stage, results) -> stage.read(
                    input,
                    record -> out.collect(Tuple2.of(
                            sortable(record.key()),
                            Arrays.copyOfRange(record.bytes(), record.keyLength(), record.length()))),
                    results));
        }
    }

    /** Takes one part's records in order. */
    static final class Reducing extends StageWorker {
        private static final long serialVersionUID = 1L;

        private transient ShuffleStage.Reducer reducer;
        private transient SortRecord record;

        Reducing(SerializableStage plan) {
            super(plan);
        }

        @Override
        public void open(OpenContext context) {
            super.open(context);
            record = new SortRecord();
            attempt((stage, results) -> reducer = stage.reducer(results));
        }
    }

    /** An operator, unlike a function, is told when its input has ended. */
    static final class ReducingOperator extends AbstractUdfStreamOperator<String, Reducing>
            implements OneInputStreamOperator<Tuple2<String, byte[]>, String>, BoundedOneInput {
        private static final long serialVersionUID = 1L;

        ReducingOperator(SerializableStage plan) {
            super(new Reducing(plan));
        }

        @Override
        public void processElement(StreamRecord<Tuple2<String, byte[]>> element) {
            Tuple2<String, byte[]> next = element.getValue();
            userFunction.reducer.accept(userFunction
                    .record
                    .clear()
                    .put(next.f0.getBytes(ISO_8859_1), 0, next.f0.length())
                    .endKey()
                    .put(next.f1, 0, next.f1.length));
        }

        @Override
        public void endInput() {
            userFunction.reducer.finish();
        }
    }
}
