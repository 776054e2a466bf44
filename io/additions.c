#include "io/additions.h"

#include <errno.h>
#include <hdf5_hl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "io/disk.h"
#include "io/hdf5.h"

// The functions here return as HDF5's callbacks do: negative on failure.
typedef struct {
  hid_t from, to;
  hid_t object;  // in `to`, while attributes or scales are added to it
  void *copied;  // a search tree of each `named_object` that is in `to`
  wavesim_error *error;
  bool is_explained;
} copying;

// The attributes in which dimension scales and their datasets refer to each other.
static bool links_scales(const char *attribute) {
  return strcmp(attribute, "DIMENSION_LIST") == 0 || strcmp(attribute, "REFERENCE_LIST") == 0;
}

static herr_t refuse(copying *job, const char *name, const char *cause) {
  if (!job->is_explained) ws_explain(job->error, "%s %s", name, cause);
  job->is_explained = true;
  return -1;
}

// Closes `type`.
static herr_t check_no_references(copying *job, const char *name, hid_t type) {
  const bool has_references = H5Tdetect_class(type, H5T_REFERENCE) > 0;
  H5Tclose(type);
  return has_references ? refuse(job, name, "holds references, which a copy would break") : 0;
}

static herr_t copy_values(hid_t attribute, hid_t object, const char *name) {
  const hid_t stored = H5Aget_type(attribute), type = H5Tcopy(stored);
  const hid_t space = H5Aget_space(attribute);
  void *values = calloc((size_t)H5Sget_simple_extent_npoints(space) + 1, H5Tget_size(type));
  const hid_t copy = H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  const bool is_read = values && H5Aread(attribute, type, values) >= 0;
  const herr_t status = is_read ? H5Awrite(copy, type, values) : -1;
  if (is_read) H5Dvlen_reclaim(type, space, H5P_DEFAULT, values);
  free(values);
  H5Aclose(copy);
  H5Sclose(space);
  H5Tclose(type);
  H5Tclose(stored);
  return status;
}

static herr_t copy_attribute(hid_t owner, const char *name, WS_UNUSED const H5A_info_t *about,
                             void *context) {
  copying *job = context;
  if (links_scales(name) || H5Aexists(job->object, name) > 0) return 0;
  const hid_t attribute = H5Aopen(owner, name, H5P_DEFAULT);
  herr_t status = check_no_references(job, name, H5Aget_type(attribute));
  if (status >= 0) status = copy_values(attribute, job->object, name);
  H5Aclose(attribute);
  return status;
}

// Copies an object without its members or attributes.
static herr_t copy_bare(copying *job, hid_t object, const char *name) {
  if (H5Iget_type(object) == H5I_GROUP) {
    return H5Gclose(H5Gcreate2(job->to, name, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  }
  const bool is_dataset = H5Iget_type(object) == H5I_DATASET;
  if (is_dataset && check_no_references(job, name, H5Dget_type(object)) < 0) return -1;
  const hid_t how = H5Pcreate(H5P_OBJECT_COPY);
  H5Pset_copy_object(how, H5O_COPY_WITHOUT_ATTR_FLAG);
  const herr_t status = H5Ocopy(job->from, name, job->to, name, how, H5P_DEFAULT);
  H5Pclose(how);
  return status;
}

static herr_t copy_object(copying *job, const char *name, bool is_new) {
  const hid_t object = H5Oopen(job->from, name, H5P_DEFAULT);
  herr_t status = is_new ? copy_bare(job, object, name) : 0;
  if (status >= 0) {
    job->object = H5Oopen(job->to, name, H5P_DEFAULT);
    status = H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, NULL, copy_attribute, job);
    H5Oclose(job->object);
  }
  H5Oclose(object);
  return status;
}

static herr_t copy_symbolic(const copying *job, const char *name, const H5L_info_t *link) {
  char *value = malloc(link->u.val_size);
  const char *file = NULL, *target = value;
  herr_t status = value ? H5Lget_val(job->from, name, value, link->u.val_size, H5P_DEFAULT) : -1;
  if (status >= 0 && link->type == H5L_TYPE_EXTERNAL) {
    status = H5Lunpack_elink_val(value, link->u.val_size, NULL, &file, &target);
  }
  if (status >= 0) {
    status = file ? H5Lcreate_external(file, target, job->to, name, H5P_DEFAULT, H5P_DEFAULT)
                  : H5Lcreate_soft(target, job->to, name, H5P_DEFAULT, H5P_DEFAULT);
  }
  free(value);
  return status;
}

// Hard links give an object several names, and all must lead to the one copy.
typedef struct {
  H5L_info_t link;
  char name[];
} named_object;

static int compare_objects(const void *a, const void *b) {
  const H5L_info_t *first = a, *second = b;
  return memcmp(&first->u, &second->u, sizeof first->u);  // its address, or in HDF5 1.12 its token
}

static herr_t note_copied(copying *job, const char *name, const H5L_info_t *link) {
  if (tfind(link, &job->copied, compare_objects)) return 0;
  named_object *entry = malloc(sizeof *entry + strlen(name) + 1);
  if (!entry) return -1;
  entry->link = *link;
  memcpy(entry->name, name, strlen(name) + 1);
  if (tsearch(entry, &job->copied, compare_objects)) return 0;
  free(entry);
  return -1;
}

static herr_t note_if_own(WS_UNUSED hid_t root, const char *name, const H5L_info_t *link,
                          void *context) {
  copying *job = context;
  const bool is_own = link->type == H5L_TYPE_HARD && H5Lexists(job->to, name, H5P_DEFAULT) > 0;
  return is_own ? note_copied(job, name, link) : 0;
}

static herr_t copy_new_object(copying *job, const char *name, const H5L_info_t *link) {
  named_object *const *copy = (named_object *const *)tfind(link, &job->copied, compare_objects);
  if (copy) return H5Lcreate_hard(job->to, (*copy)->name, job->to, name, H5P_DEFAULT, H5P_DEFAULT);
  return copy_object(job, name, true) < 0 ? -1 : note_copied(job, name, link);
}

static herr_t copy_link(WS_UNUSED hid_t root, const char *name, const H5L_info_t *link,
                        void *context) {
  copying *job = context;
  const bool is_new = H5Lexists(job->to, name, H5P_DEFAULT) <= 0;
  herr_t status = 0;
  if (link->type == H5L_TYPE_HARD) {
    status = is_new ? copy_new_object(job, name, link) : copy_object(job, name, false);
  } else if (is_new) {
    status = copy_symbolic(job, name, link);
  }
  return status < 0 ? refuse(job, name, "cannot be copied") : 0;
}

static hsize_t length_along(hid_t dataset, unsigned axis) {
  hsize_t shape[H5S_MAX_RANK] = {0};
  const hid_t space = H5Dget_space(dataset);
  H5Sget_simple_extent_dims(space, shape, NULL);
  H5Sclose(space);
  return shape[axis];
}

static herr_t attach_scale(WS_UNUSED hid_t dataset, unsigned axis, hid_t old_scale, void *context) {
  const copying *job = context;
  ws_path name;
  if (H5Iget_name(old_scale, name.text, sizeof name.text) <= 0) return -1;
  const hid_t scale = H5Dopen2(job->to, name.text, H5P_DEFAULT);
  const bool is_due = length_along(scale, 0) == length_along(old_scale, 0) &&
                      H5DSis_attached(job->object, scale, axis) <= 0;
  const herr_t status = is_due ? H5DSattach_scale(job->object, scale, axis) : 0;
  H5Dclose(scale);
  return status;
}

static herr_t attach_scales(hid_t root, const char *name, const H5L_info_t *link, void *context) {
  copying *job = context;
  if (link->type != H5L_TYPE_HARD) return 0;
  if (H5Aexists_by_name(root, name, "DIMENSION_LIST", H5P_DEFAULT) <= 0) return 0;
  const hid_t dataset = H5Dopen2(root, name, H5P_DEFAULT), space = H5Dget_space(dataset);
  job->object = H5Dopen2(job->to, name, H5P_DEFAULT);
  herr_t status = 0;
  for (int axis = 0; axis < H5Sget_simple_extent_ndims(space) && status >= 0; axis++) {
    status = H5DSiterate_scales(dataset, (unsigned)axis, NULL, attach_scale, job);
  }
  H5Dclose(job->object);
  H5Sclose(space);
  H5Dclose(dataset);
  return status < 0 ? refuse(job, name, "has dimension scales that cannot be copied") : 0;
}

static bool copy_all(copying *job) {
  return copy_object(job, "/", false) >= 0 &&
         H5Lvisit(job->from, H5_INDEX_NAME, H5_ITER_INC, note_if_own, job) >= 0 &&
         H5Lvisit(job->from, H5_INDEX_NAME, H5_ITER_INC, copy_link, job) >= 0 &&
         H5Lvisit(job->from, H5_INDEX_NAME, H5_ITER_INC, attach_scales, job) >= 0;
}

wavesim_status ws_copy_additions(const char *from, const char *to, wavesim_error *error) {
  copying job = {.to = H5I_INVALID_HID, .error = error};
  WS_TRY(ws_hdf5_open(from, H5F_ACC_RDONLY, &job.from, error));
  if (job.from >= 0) ws_hdf5_open(to, H5F_ACC_RDWR, &job.to, error);
  errno = 0;
  bool is_done = job.to >= 0 && copy_all(&job);
  const bool lacked_memory = errno == ENOMEM;
  if (job.to >= 0) {
    is_done &= H5Fclose(job.to) >= 0;
    if (!is_done && !job.is_explained) ws_hdf5_explain(error);
  }
  H5Fclose(job.from);
  tdestroy(job.copied, free);
  if (is_done) return WAVESIM_OK;
  if (lacked_memory) return WS_OUT_OF_MEMORY(error);
  ws_explain_where(error, "cannot keep what was added to %s", from);
  return WAVESIM_BAD_INPUT;
}
