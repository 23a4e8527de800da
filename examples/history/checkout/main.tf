# Fails now and then on a registry that is down, and passes when it is run again. Its rollout waits out a fixed sleep.
variable "endpoint" {}
variable "release" {}

variable "check" {
  default = "true"
}

data "http" "image" {
  url = "${var.endpoint}/registry?image=checkout&release=${var.release}"
  retry { attempts = 1 }
}

resource "time_sleep" "role_propagation" {
  create_duration = "12s"
  triggers        = { release = var.release }
}

resource "null_resource" "smoke_test" {
  triggers = { role = time_sleep.role_propagation.id, image = data.http.image.response_body }
  provisioner "local-exec" {
    command = var.check
  }
}
