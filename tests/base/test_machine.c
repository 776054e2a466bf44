// Limits of control groups, read from made-up copies of the kernel's files.
#include <math.h>
#include <sys/stat.h>

#include "base/machine.h"
#include "tests/config/support.h"

static void make_folders(const char *const *folders) {
  for (; *folders; folders++) assert_int_equal(mkdir(*folders, 0777), 0);
}

static void a_jobs_limits_lie_above_its_task_in_version_2(void **state) {
  (void)state;
  make_folders(
      (const char *[]){"v2", "v2/job", "v2/job/step", "v2/job/step/task", "v2/other", NULL});
  write_text("v2/other/memory.max", "1000\n");
  write_text("v2/job/memory.max", "4000000\n");
  write_text("v2/job/memory.events", "low 0\noom 9\noom_kill 7\n");
  write_text("v2/job/cpu.max", "250000 100000\n");
  write_text("v2/job/step/memory.max", "8000000\n");
  write_text("v2/job/step/memory.events", "low 0\noom 3\noom_kill 2\noom_group_kill 0\n");
  write_text("v2/job/step/task/memory.max", "max\n");
  write_text("v2/job/step/task/cpu.max", "max 100000\n");
  write_text("own", "0::/job/step/task\n");
  const ws_cgroup group = ws_cgroup_read("own", "v2");
  assert_true(group.bytes == 4e6 && group.cores == 2.5 && group.oom_kills == 2);
}

static void each_controller_has_a_tree_in_version_1(void **state) {
  (void)state;
  make_folders((const char *[]){"v1", "v1/memory", "v1/memory/job", "v1/cpu", NULL});
  write_text("v1/memory/memory.limit_in_bytes", "9223372036854771712\n");
  write_text("v1/memory/job/memory.limit_in_bytes", "5000000\n");
  write_text("v1/memory/job/memory.oom_control", "oom_kill_disable 0\nunder_oom 0\noom_kill 1\n");
  write_text("v1/cpu/cpu.cfs_quota_us", "50000\n");  // as a container sees its own group
  write_text("v1/cpu/cpu.cfs_period_us", "100000\n");
  write_text("own", "5:cpuset:/job\n4:memory:/job\n3:cpu,cpuacct:/docker/1f\n0::/\n");
  const ws_cgroup group = ws_cgroup_read("own", "v1");
  assert_true(group.bytes == 5e6 && group.cores == 0.5 && group.oom_kills == 1);
}

static void without_groups_there_is_no_limit(void **state) {
  (void)state;
  const ws_cgroup group = ws_cgroup_read("absent", "absent");
  assert_true(isinf(group.bytes) && isinf(group.cores) && group.oom_kills == 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_jobs_limits_lie_above_its_task_in_version_2),
      cmocka_unit_test(each_controller_has_a_tree_in_version_1),
      cmocka_unit_test(without_groups_there_is_no_limit),
  };
  return cmocka_run_group_tests(tests, enter_scratch, leave_scratch);
}
