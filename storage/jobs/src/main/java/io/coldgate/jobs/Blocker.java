package io.coldgate.jobs;

/** Something that stops a table from being archived, and what to do about it. */
public record Blocker(String problem, String remedy) {
    @Override
    public String toString() {
        return problem + "; " + remedy;
    }
}
