package io.coldgate.gateway.server;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.scan.ScanStats;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.lang.management.ManagementFactory;
import org.junit.jupiter.api.Test;

class TrafficTest {
    @Test
    void countingAStatementAllocatesNothing() {
        PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
        TrafficMetrics traffic = new TrafficMetrics(meters, "main", false, new ScanStats());
        com.sun.management.ThreadMXBean thread = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        traffic.statement(TrafficMetrics.RELAY, true, 1);

        long before = thread.getCurrentThreadAllocatedBytes();
        for (int i = 1; i < 100_000; i++) {
            traffic.statement(TrafficMetrics.RELAY, true, i * 100L);
        }
        assertThat(thread.getCurrentThreadAllocatedBytes() - before).isLessThan(100_000);
        assertThat(meters.scrape())
                .contains(
                        "coldgate_statements_seconds_count{outcome=\"ok\",path=\"relay\",role=\"writer\",shard=\"main\"} 100000",
                        "le=\"0.001\"} 10001");
    }
}
