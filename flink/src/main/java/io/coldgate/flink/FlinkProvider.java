package io.coldgate.flink;

import io.coldgate.jobs.shuffle.Shuffle;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.apache.flink.configuration.ConfigConstants;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.PipelineOptions;

/** Provides the engine for {@code --engine flink}, when this module is on the class path. */
public final class FlinkProvider implements Shuffle.Provider {
    /** Set by the launcher to this module's jar. Under {@code flink run}, Flink has the jar and the cluster already. */
    private static final String JAR = "coldgate.flink.jar";

    @Override
    public String name() {
        return "flink";
    }

    @Override
    public Shuffle open(Map<String, String> settings) {
        Configuration flink = new Configuration();
        String jar = System.getProperty(JAR);
        if (jar != null) {
            String folder = System.getenv(ConfigConstants.ENV_FLINK_CONF_DIR);
            if (folder != null) {
                flink.setString(FlinkShuffle.TARGET, "remote");
                flink.addAll(GlobalConfiguration.loadConfiguration(folder));
            }
            flink.set(PipelineOptions.JARS, List.of(Path.of(jar).toUri().toString()));
        }
        settings.forEach(flink::setString);
        return new FlinkShuffle(flink);
    }
}
