package io.coldgate.flink;

import io.coldgate.core.error.ColdgateException;
import io.coldgate.jobs.shuffle.LocalShuffle;
import io.coldgate.jobs.shuffle.SerializableStage;
import io.coldgate.jobs.shuffle.Shuffle;
import io.coldgate.jobs.shuffle.ShuffleStage;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.flink.api.common.JobExecutionResult;
import org.apache.flink.api.common.RuntimeExecutionMode;
import org.apache.flink.api.common.functions.Partitioner;
import org.apache.flink.api.common.operators.Order;
import org.apache.flink.api.common.typeinfo.Types;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.configuration.ExecutionOptions;
import org.apache.flink.configuration.ReadableConfig;
import org.apache.flink.configuration.RestartStrategyOptions;
import org.apache.flink.core.execution.JobClient;
import org.apache.flink.streaming.api.environment.LocalStreamEnvironment;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.streaming.api.functions.sink.v2.DiscardingSink;
import org.apache.flink.util.ExceptionUtils;
import org.apache.flink.util.ShutdownHookUtil;
import org.slf4j.LoggerFactory;

/**
 * Runs a stage as one batch job. Results come back as accumulators, which Flink keeps only from each task's last attempt,
 * so what a lost attempt wrote is never named to the catalog.
 */
final class FlinkShuffle implements Shuffle {
    static final String TARGET = "execution.target";

    /** A cluster in this process has no login, so it must not be reachable from outside. */
    static final List<String> ADDRESSES = List.of(
            "rest.address",
            "rest.bind-address",
            "jobmanager.rpc.address",
            "jobmanager.bind-host",
            "taskmanager.host",
            "taskmanager.bind-host");

    private static final int RETRIES = 10;
    private static final int CANCEL_SECONDS = 5;
    private static final int MANAGED_MEGABYTES_A_TASK = 96;

    private final Configuration settings;

    FlinkShuffle(Configuration settings) {
        this.settings = settings;
    }

    @Override
    public long roundBytes() {
        return 64L << 30;
    }

    @Override
    public void run(ShuffleStage stage, SerializableStage plan, List<String> inputs, Consumer<String> results) {
        StreamExecutionEnvironment flink = environment();
        int tasks = Math.max(1, flink.getParallelism());
        List<String> boundaries = stage.boundaries(inputs, tasks).stream()
                .map(StageWorker::sortable)
                .toList();
        int parts = boundaries.size() + 1;
        flink.fromData(inputs, Types.STRING)
                .name("files")
                .rebalance()
                .flatMap(new StageWorker.Reading(plan), StageWorker.RECORD)
                .name("read")
                .setParallelism(Math.min(tasks, inputs.size()))
                .partitionCustom(new Ranges(boundaries), record -> record.f0)
                .map(record -> record, StageWorker.RECORD)
                .name("part")
                .setParallelism(parts)
                .fullWindowPartition()
                .sortPartition("f0", Order.ASCENDING)
                .name("sort")
                .setParallelism(parts)
                .transform("reduce", Types.STRING, new StageWorker.ReducingOperator(plan))
                .setParallelism(parts)
                .sinkTo(new DiscardingSink<>())
                .setParallelism(parts);
        List<String> found;
        // A cluster in this process takes the whole heap, so shards take turns with it.
        synchronized (flink instanceof LocalStreamEnvironment ? FlinkShuffle.class : flink) {
            found = execute(flink, plan).getAccumulatorResult(StageWorker.RESULTS);
        }
        found.forEach(results);
    }

    private StreamExecutionEnvironment environment() {
        StreamExecutionEnvironment flink =
                StreamExecutionEnvironment.getExecutionEnvironment(new Configuration(settings));
        boolean embedded = flink instanceof LocalStreamEnvironment
                && settings.getString(TARGET, "local").equals("local");
        if (embedded) {
            Configuration local = new Configuration();
            ADDRESSES.forEach(address -> local.setString(address, "127.0.0.1"));
            local.setString("rest.bind-port", "0");
            local.set(CoreOptions.DEFAULT_PARALLELISM, LocalShuffle.workers());
            local.setString("taskmanager.memory.managed.size", MANAGED_MEGABYTES_A_TASK * LocalShuffle.workers() + "m");
            local.addAll(settings);
            flink = StreamExecutionEnvironment.createLocalEnvironment(local);
        } else if (flink instanceof LocalStreamEnvironment) {
            flink = new StreamExecutionEnvironment(new Configuration(settings));
        }
        Configuration ours = new Configuration();
        ours.set(ExecutionOptions.RUNTIME_MODE, RuntimeExecutionMode.BATCH);
        ReadableConfig given = flink.getConfiguration();
        // Without checkpoints, which a batch job does not have, Flink's default is never to retry.
        if (given.getOptional(RestartStrategyOptions.RESTART_STRATEGY).isEmpty()) {
            ours.set(RestartStrategyOptions.RESTART_STRATEGY, "exponential-delay");
            ours.set(RestartStrategyOptions.RESTART_STRATEGY_EXPONENTIAL_DELAY_ATTEMPTS, RETRIES);
        }
        flink.configure(ours);
        flink.getConfig().enableObjectReuse();
        return flink;
    }

    private static JobExecutionResult execute(StreamExecutionEnvironment flink, SerializableStage plan) {
        try {
            JobClient job = flink.executeAsync(plan.title());
            // Nothing should reach the store once this process has let go of the table's lock.
            Thread cancel = new Thread(() -> job.cancel()
                    .exceptionally(failure -> null)
                    .completeOnTimeout(null, CANCEL_SECONDS, TimeUnit.SECONDS)
                    .join());
            Runtime.getRuntime().addShutdownHook(cancel);
            try {
                return job.getJobExecutionResult().get();
            } finally {
                ShutdownHookUtil.removeShutdownHook(cancel, plan.title(), LoggerFactory.getLogger(FlinkShuffle.class));
            }
        } catch (Exception e) {
            throw ExceptionUtils.findSerializedThrowable(
                            e, ColdgateException.class, FlinkShuffle.class.getClassLoader())
                    .orElseGet(() -> new ColdgateException(
                            "Flink's job '" + plan.title() + "' failed (" + ColdgateException.reason(e)
                                    + "); see Flink's log, and run the command again to resume",
                            e));
        }
    }

    /** Sends a key to the part whose range has it. */
    private record Ranges(List<String> boundaries) implements Partitioner<String> {
        @Override
        public int partition(String key, int parts) {
            int found = Collections.binarySearch(boundaries, key);
            return found >= 0 ? found + 1 : -found - 1;
        }
    }
}
