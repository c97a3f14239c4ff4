package io.coldgate.gateway.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The main source files of every module, including the modules that are not on the tests' class path. */
public final class MainSources {
    private static final Pattern MODULE = Pattern.compile("<module>(.+)</module>");

    private MainSources() {}

    /** Each file by the full name of its class. */
    public static Map<String, Path> byClassName() {
        Map<String, Path> sources = new TreeMap<>();
        for (Matcher module = MODULE.matcher(read(Servers.HOME.resolve("pom.xml"))); module.find(); ) {
            Path root = Servers.HOME.resolve(module.group(1)).resolve("src/main/java");
            if (Files.isDirectory(root)) {
                try (Stream<Path> files = Files.walk(root)) {
                    files.filter(file -> file.toString().endsWith(".java"))
                            .forEach(file -> sources.put(
                                    root.relativize(file)
                                            .toString()
                                            .replaceFirst("\\.java$", "")
                                            .replace('/', '.'),
                                    file));
                } catch (IOException e) {
                    throw new UncheckedIOException(e);
                }
            }
        }
        return sources;
    }

    public static String read(Path file) {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
