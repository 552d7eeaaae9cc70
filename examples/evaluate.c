/* Plays the moves that it is given, as 19 * row + column, and prints the value and the policy.
 * Then it gets the same numbers in each of the other ways.
 *
 *     cargo build --release
 *     cc examples/evaluate.c -Iinclude -Ltarget/release -lhayago -pthread -o evaluate
 *     LD_LIBRARY_PATH=target/release ./evaluate 72 288
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hayago.h"

#define THREADS 8

typedef struct {
  float policy[HAYAGO_POINTS];
  float value;
} Answer;

static HayagoModel *model;
static HayagoPosition *position;

static void check(HayagoStatus status) {
  if (status != HAYAGO_STATUS_OK) {
    fprintf(stderr, "error %d: %s\n", (int)status, hayago_last_error());
    exit(1);
  }
}

/* Calls that arrive together share a batch. */
static void *evaluate(void *out) {
  Answer *answer = (Answer *)out;
  check(hayago_evaluate(model, position, answer->policy, &answer->value));
  return NULL;
}

int main(int argc, char **argv) {
  if (hayago_abi_version() != HAYAGO_ABI_VERSION) {
    fprintf(stderr, "hayago %s does not fit this header\n", hayago_version());
    return 1;
  }
  HayagoCapabilities capabilities;
  check(hayago_open(NULL, &model));
  check(hayago_capabilities(model, &capabilities));
  fprintf(stderr, "%s, %s; the best batch is %zu\n", capabilities.backend, capabilities.precision,
          capabilities.best_batch);

  check(hayago_position_new(7.5f, &position));
  for (int i = 1; i < argc; i++) check(hayago_position_play(position, (uint32_t)atoi(argv[i])));

  Answer first, others[THREADS + 2];
  evaluate(&first);
  printf("%.9g\n", first.value);
  for (int i = 0; i < HAYAGO_POINTS; i++) printf("%.9g%c", first.policy[i], i % 19 < 18 ? ' ' : '\n');

  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, evaluate, &others[i]);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);

  /* A blocking batch from planes, here of one position. */
  uint64_t planes[HAYAGO_POINTS];
  Answer *answer = &others[THREADS];
  check(hayago_position_planes(position, planes));
  check(hayago_evaluate_planes(model, 1, planes, NULL, answer->policy, &answer->value));

  /* Submit, do other work, and collect. */
  HayagoTicket *ticket;
  HayagoPosition *copy;
  check(hayago_position_copy(position, &copy));
  const HayagoPosition *batch[] = {copy};
  check(hayago_submit_positions(model, 1, batch, &ticket));
  hayago_position_free(copy);
  while (!hayago_poll(ticket)) sched_yield();
  answer++;
  check(hayago_collect(ticket, answer->policy, &answer->value));

  hayago_position_free(position);
  hayago_close(model);
  for (int i = 0; i < THREADS + 2; i++) {
    if (memcmp(&first, &others[i], sizeof first)) return 2;
  }
  return 0;
}
