package io.coldgate.gateway.faults;

import static org.assertj.core.api.Assertions.assertThat;

import io.coldgate.archive.store.ObjectStore;
import io.coldgate.gateway.faults.FaultyS3.Fault;
import io.coldgate.gateway.testing.Installation;
import io.coldgate.gateway.testing.Servers;
import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Faults under running clients, compared with a twin. {@code -Dseed} chooses the statements, steps and delays; what falls
 * together is up to the machine. {@code -Dkills=200} also kills every job at every step, and goes on to that many kills.
 */
@Tag("slow")
class FaultsTest {
    private static final long SEED = Long.getLong("seed", 1);
    private static final int KILLS = Integer.getInteger("kills", 0);
    private static final List<JobKind> JOBS = List.of(JobKind.values());

    private final Random random = new Random(SEED);
    private final Tally tally = new Tally();

    @Test
    void noRowIsLostDoubledOrWrong() throws IOException {
        try (Rig rig = new Rig(KILLS > 0);
                Campaign campaign = new Campaign(rig, random, tally)) {
            Operations operations = new Operations(rig, campaign, random, tally);
            if (KILLS > 0) {
                killAtLength(campaign, operations);
            }
            campaign.killAtStep(JobKind.ARCHIVE, 8 + random.nextInt(8));
            campaign.killAtStep(JobKind.COMPACT, 1 + random.nextInt(5));
            campaign.killAtRandom(JobKind.IMPORT);
            campaign.killGateway();
            campaign.killMySql();
            operations.pauseGateway();
            operations.backUp();
            operations.raceAtReadCommitted();
            operations.switchOver();
            operations.failOver();
            campaign.runTwice(JobKind.ARCHIVE);
            campaign.spoilRequests();
            campaign.stopStore();
            campaign.loseAndDamageObject();
            campaign.damageAndFillCache();
            campaign.restoreToBeforeCompaction();
            campaign.cloneAndAdopt();
        } finally {
            System.out.println("seed " + SEED + "\n" + tally);
        }
        assertThat(tally.kills()).isGreaterThanOrEqualTo(Math.max(KILLS, 6));
    }

    private void killAtLength(Campaign campaign, Operations operations) {
        Set<JobKind> unfinished = EnumSet.allOf(JobKind.class);
        for (int step = 1; !unfinished.isEmpty() || tally.kills() < KILLS; step++) {
            for (JobKind kind : List.copyOf(unfinished)) {
                if (!campaign.killAtStep(kind, step)) {
                    unfinished.remove(kind);
                }
                System.out.println(tally.kills() + " kills, after step " + step + " of " + kind);
            }
            JobKind turn = JOBS.get(step % JOBS.size());
            campaign.killAtRandom(turn);
            campaign.killAtRandom(JOBS.get(random.nextInt(JOBS.size())));
            if (step % 2 == 0) {
                campaign.killGateway();
            } else {
                campaign.killMySql();
            }
            if (step <= JOBS.size()) {
                campaign.runTwice(turn);
            }
            List.<Runnable>of(
                            operations::pauseGateway,
                            operations::backUp,
                            operations::raceAtReadCommitted,
                            operations::switchOver,
                            operations::failOver)
                    .get(step % 5)
                    .run();
            if (step % 5 == 0) {
                campaign.spoilRequests();
                campaign.hangDuringJob();
            }
            System.out.println("round " + step + "; steps left in " + unfinished + "\n" + tally);
        }
    }

    @Test
    void aRequestThatHangsIsSentAgain() throws IOException {
        try (FaultyS3 s3 = new FaultyS3(Servers.s3().port());
                Installation app = new Installation("hanging")) {
            Rig.write(app.file(), s3.configuration("hanging") + "shards: {main: {host: 127.0.0.1, user: coldgate}}");
            try (ObjectStore store = app.configuration().openStore()) {
                store.put("object", new byte[] {1, 2, 3});
                s3.spoil(method -> s3.count(Fault.HANG) == 0 ? Fault.HANG : Fault.NONE);
                assertThat(store.read("object", 1, 2)).containsExactly(2, 3);
                assertThat(s3.count(Fault.HANG)).isOne();
            }
        }
    }
}
