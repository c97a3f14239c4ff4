package io.coldgate.bench.rig;

import io.coldgate.bench.report.Log;
import io.coldgate.bench.report.Samples;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Gives the sides their turns. */
public record Rounds(int count, double seconds, double warmupSeconds) {
    /** One side of a comparison. */
    public interface Contender {
        /** Works for about this long, unless the work has a fixed size, and returns its figure. */
        double measure(double seconds) throws Exception;
    }

    /** One piece of work. */
    public interface Step {
        void run() throws Exception;
    }

    /** As {@link #alternate}, after an untimed turn for each side. */
    public List<Samples> warmed(String work, Contender... sides) throws Exception {
        warm(work, sides);
        return alternate(work, sides);
    }

    public void warm(String work, Contender... sides) throws Exception {
        Log.progress(work + ": warming up");
        for (Contender side : sides) {
            side.measure(warmupSeconds);
        }
    }

    /** Each side's figures. Every other round runs in reverse, so that a drift favours nobody. */
    public List<Samples> alternate(String work, Contender... sides) throws Exception {
        List<Samples> figures =
                Stream.generate(Samples::new).limit(sides.length).toList();
        for (int round = 0; round < count; round++) {
            String[] shown = new String[sides.length];
            for (int turn = 0; turn < sides.length; turn++) {
                int side = round % 2 == 0 ? turn : sides.length - 1 - turn;
                double figure = sides[side].measure(seconds);
                figures.get(side).add(figure);
                shown[side] = Samples.text(figure);
            }
            Log.progress(work + ": round " + (round + 1) + ": " + String.join(" against ", shown));
        }
        return figures;
    }

    public static double secondsOf(Step step) throws Exception {
        long start = System.nanoTime();
        step.run();
        return (System.nanoTime() - start) / 1e9;
    }

    /** True until the time has passed. */
    public static BooleanSupplier lasting(double seconds) {
        long end = System.nanoTime() + (long) (seconds * 1e9);
        return () -> System.nanoTime() - end < 0;
    }
}
