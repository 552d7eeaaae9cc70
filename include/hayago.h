/* hayago: AlphaGo's networks for engines of your own. Generated from src/ffi/c; do not edit.
 *
 * Buffers belong to the caller, and none is used after the call returns. A pointer must be NULL or
 * valid for the size that its function states. NULL skips an output array, does nothing when it is
 * freed, and is otherwise an error unless the function says. Strings are UTF-8. No function unwinds.
 * A model cannot be used in the child of a fork.
 */

#ifndef HAYAGO_H
#define HAYAGO_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

/**
 * Raised whenever a program built against an older header would no longer work.
 */
#define HAYAGO_ABI_VERSION 1

/**
 * The numbers in one position's planes, and in its policy: row by row from the top left.
 */
#define HAYAGO_POINTS 361

/**
 * As a move, a pass.
 */
#define HAYAGO_PASS 361

/**
 * The most positions in one call.
 */
#define HAYAGO_MAX_COUNT 1048576

/**
 * What came of a call. After any but `HAYAGO_STATUS_OK`, `hayago_last_error` says why.
 */
typedef enum HayagoStatus {
  /**
   * It succeeded.
   */
  HAYAGO_STATUS_OK = 0,
  /**
   * An argument is not valid, or a move is illegal. Nothing has changed.
   */
  HAYAGO_STATUS_INVALID = 1,
  /**
   * A file, a GPU, a server or memory could not be had.
   */
  HAYAGO_STATUS_OPEN = 2,
  /**
   * The back end failed during an evaluation.
   */
  HAYAGO_STATUS_BACKEND = 3,
  /**
   * A fault in hayago.
   */
  HAYAGO_STATUS_INTERNAL = 4,
} HayagoStatus;

/**
 * A network on its hardware. Any number of threads may use it at once, and their positions are
 * batched together.
 */
typedef struct HayagoModel HayagoModel;

/**
 * A 19x19 game under Chinese rules with positional superko. Threads may read one at once, but
 * only one may use it while it changes.
 */
typedef struct HayagoPosition HayagoPosition;

/**
 * Positions that are being evaluated. It ends in `hayago_collect` or `hayago_cancel`.
 */
typedef struct HayagoTicket HayagoTicket;

/**
 * What to load, and where to run it. All zeros is the embedded network on the best hardware.
 */
typedef struct HayagoConfig {
  /**
   * The path of a weights file, or NULL.
   */
  const char *weights;
  /**
   * "auto", "cuda", "cpu", the http:// URL of a `hayago serve`, or NULL.
   */
  const char *backend;
  /**
   * "auto", "int8", "fp16", "fp32" or NULL.
   */
  const char *precision;
  /**
   * The cores to use; 0 for all.
   */
  uint32_t threads;
} HayagoConfig;

/**
 * What a model is, and how to keep it busy. Its strings last as long as the model.
 */
typedef struct HayagoCapabilities {
  /**
   * "cpu", "cuda" or "server".
   */
  const char *backend;
  /**
   * The hardware, in words.
   */
  const char *device;
  /**
   * "int8", "fp16" or "fp32".
   */
  const char *precision;
  /**
   * The positions to have in flight for full speed, in one call or in several.
   */
  size_t best_batch;
  /**
   * The tower's width.
   */
  uint32_t filters;
  /**
   * Its depth.
   */
  uint32_t layers;
  /**
   * Without this head, every policy is zeros.
   */
  bool has_policy;
  /**
   * Without this head, every value is zero.
   */
  bool has_value;
} HayagoCapabilities;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

/**
 * The `HAYAGO_ABI_VERSION` that the library was built with.
 */
uint32_t hayago_abi_version(void);

/**
 * The library's release, such as "0.3.0".
 */
const char *hayago_version(void);

/**
 * The message of this thread's latest failure, in UTF-8. It lasts until the thread's next one.
 */
const char *hayago_last_error(void);

/**
 * Evaluates `count` positions from their planes, and waits.
 *
 * `planes` holds `count * HAYAGO_POINTS` words. `komi` holds the points that White receives in
 * each, or is NULL for 7.5. `policy` gets `count * HAYAGO_POINTS` probabilities, which are 0 on
 * illegal points. `value` gets `count` expected results for the side to move, from -1 to 1.
 */
enum HayagoStatus hayago_evaluate_planes(const struct HayagoModel *model,
                                         size_t count,
                                         const uint64_t *planes,
                                         const float *komi,
                                         float *policy,
                                         float *value);

/**
 * The same for `count` positions that the library keeps.
 */
enum HayagoStatus hayago_evaluate_positions(const struct HayagoModel *model,
                                            size_t count,
                                            const struct HayagoPosition *const *positions,
                                            float *policy,
                                            float *value);

/**
 * The same for one position. It shares a batch with other threads' calls if there are any, and
 * never waits for one to fill.
 */
enum HayagoStatus hayago_evaluate(const struct HayagoModel *model,
                                  const struct HayagoPosition *position,
                                  float *policy,
                                  float *value);

/**
 * Starts what `hayago_evaluate_planes` does, and does not wait. The inputs are copied.
 */
enum HayagoStatus hayago_submit_planes(const struct HayagoModel *model,
                                       size_t count,
                                       const uint64_t *planes,
                                       const float *komi,
                                       struct HayagoTicket **out);

/**
 * Starts what `hayago_evaluate_positions` does, and does not wait. The positions may then change.
 */
enum HayagoStatus hayago_submit_positions(const struct HayagoModel *model,
                                          size_t count,
                                          const struct HayagoPosition *const *positions,
                                          struct HayagoTicket **out);

/**
 * Whether `hayago_collect` would return at once.
 */
bool hayago_poll(const struct HayagoTicket *ticket);

/**
 * Waits, and writes the outputs of what was submitted. It frees the ticket, even if it fails.
 */
enum HayagoStatus hayago_collect(struct HayagoTicket *ticket, float *policy, float *value);

/**
 * Frees a ticket without waiting, and withdraws the positions that have not been started.
 */
void hayago_cancel(struct HayagoTicket *ticket);

/**
 * Opens a model. `config` may be NULL.
 */
enum HayagoStatus hayago_open(const struct HayagoConfig *config, struct HayagoModel **out);

/**
 * Finishes what was submitted, and frees the model. No other call may be using it.
 */
void hayago_close(struct HayagoModel *model);

/**
 * Describes a model.
 */
enum HayagoStatus hayago_capabilities(const struct HayagoModel *model,
                                      struct HayagoCapabilities *out);

/**
 * An empty board, with Black to move.
 */
enum HayagoStatus hayago_position_new(float komi, struct HayagoPosition **out);

/**
 * A position with the same history, which is then its own.
 */
enum HayagoStatus hayago_position_copy(const struct HayagoPosition *position,
                                       struct HayagoPosition **out);

/**
 * Frees a position.
 */
void hayago_position_free(struct HayagoPosition *position);

/**
 * Plays for the side to move, on point 19 * row + column or `HAYAGO_PASS`.
 */
enum HayagoStatus hayago_position_play(struct HayagoPosition *position, uint32_t point);

/**
 * Writes `HAYAGO_POINTS` flags: where the side to move may play.
 */
enum HayagoStatus hayago_position_legal(const struct HayagoPosition *position, bool *legal);

/**
 * Writes `HAYAGO_POINTS` words: the packed planes.
 */
enum HayagoStatus hayago_position_planes(const struct HayagoPosition *position, uint64_t *planes);

/**
 * Black's lead by area after komi, with every stone counted as alive.
 */
enum HayagoStatus hayago_position_score(const struct HayagoPosition *position, float *lead);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* HAYAGO_H */
