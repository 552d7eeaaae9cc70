/* Prints the status and the message of each call that fails. */
#include <math.h>
#include <stdio.h>

#include "hayago.h"

static void show(HayagoStatus status) {
  if (status) printf("%d %s\n", (int)status, hayago_last_error());
}

int main(void) {
  HayagoModel *model;
  HayagoPosition *position;
  HayagoTicket *ticket;
  uint64_t planes[HAYAGO_POINTS] = {0};
  bool legal[HAYAGO_POINTS];
  float value, nan = NAN;
  const HayagoPosition *none[] = {NULL};

  show(hayago_open(&(HayagoConfig){.weights = "missing"}, &model));
  if (model) return 1;
  show(hayago_open(&(HayagoConfig){.backend = "tpu"}, &model));
  show(hayago_open(&(HayagoConfig){.precision = "\xff"}, &model));
  show(hayago_open(NULL, NULL));
  show(hayago_open(&(HayagoConfig){.backend = "cpu", .threads = 1}, &model));
  show(hayago_position_new(nan, &position));
  show(hayago_position_new(7.5f, &position));
  show(hayago_position_play(position, HAYAGO_PASS + 1));
  show(hayago_evaluate(NULL, position, NULL, &value));
  show(hayago_evaluate_planes(model, 0, NULL, NULL, NULL, NULL));
  show(hayago_evaluate_planes(model, 1, NULL, NULL, NULL, &value));
  show(hayago_evaluate_positions(model, 1, none, NULL, &value));
  show(hayago_evaluate_planes(model, SIZE_MAX, planes, NULL, NULL, &value));
  show(hayago_submit_planes(model, 1, planes, &nan, &ticket));
  show(hayago_collect(ticket, NULL, NULL));
  show(hayago_submit_planes(model, 1, planes, NULL, &ticket));
  hayago_cancel(ticket);
  show(hayago_submit_planes(model, 1, planes, NULL, &ticket));
  hayago_close(model);
  show(hayago_collect(ticket, NULL, &value));

  int count = 0;
  show(hayago_position_play(position, 0));
  show(hayago_position_legal(position, legal));
  show(hayago_position_score(position, &value));
  for (int i = 0; i < HAYAGO_POINTS; i++) count += legal[i];
  printf("%d legal, lead %g\n", count, value);
  hayago_position_free(position);
  hayago_position_free(NULL);
  hayago_close(NULL);
  hayago_cancel(NULL);
  return 0;
}
